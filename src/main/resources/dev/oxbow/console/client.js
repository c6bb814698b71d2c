// Talks to the API, and puts its answers on the page.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

// The link's token moves to this origin's storage, and out of the address bar and the history.
const linked = new URLSearchParams(location.search).get('token');
if (linked) {
  localStorage.setItem('token', linked);
  history.replaceState(null, '', location.pathname + location.hash);
}

export async function call(path, {body, accept = 'application/json'} = {}) {
  const response = await fetch(path, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers: {authorization: `Bearer ${localStorage.getItem('token')}`, accept},
  }).catch(() => {
    throw Object.assign(new Error('Oxbow does not answer. Its process may have ended; `oxbow status` tells.'), {away: true});
  });
  if (!response.ok) {
    const problem = await response.json();
    throw Object.assign(new Error(problem.error), problem);
  }
  return response;
}

export const json = async (path, body) => (await call(path, {body})).json();
export const html = async (path, body) => (await call(path, {body, accept: 'text/html'})).text();

// Changes only what differs, so that focus, scrolling and a click under way all survive a refresh.
export function show(element, markup) {
  const template = document.createElement('template');
  template.innerHTML = markup;
  patch(element, template.content);
}

function patch(parent, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(node);
    } else if (old.nodeName !== node.nodeName || old.id !== node.id) {
      old.replaceWith(node);
    } else if (!node.attributes) {
      if (old.data !== node.data) old.data = node.data;
    } else if (!old.isEqualNode(node)) {
      for (const name of old.getAttributeNames()) {
        if (!node.hasAttribute(name) && name !== 'aria-busy') old.removeAttribute(name);
      }
      for (const {name, value} of node.attributes) {
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      }
      patch(old, node);
    }
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

export function element(tag, text, className = '') {
  const parts = text.split('`').map((part, index) => index % 2 ? Object.assign(document.createElement('code'), {textContent: part}) : part);
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...parts);
  return made;
}

export function complain(failure) {
  const trouble = $('#trouble');
  trouble.hidden = !failure;
  if (failure && trouble.dataset.message !== failure.message) {
    trouble.replaceChildren(element('span', failure.message));
    trouble.scrollIntoView({block: 'nearest'});
  }
  trouble.dataset.message = failure?.message ?? '';
}

// Runs what a button stands for, once at a time.
export async function busy(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = 'true';
  complain(null);
  try {
    await work();
  } catch (failure) {
    complain(failure);
  } finally {
    button.ariaBusy = null;
  }
}

let toastTimer;

export function toast(text) {
  $('#toast').textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $('#toast').replaceChildren(), 4000);
}

// Resolves to the dialog's form if it is confirmed, and else to null.
export function ask(title, content, yes) {
  const dialog = $('#dialog');
  $('#dialog-title').textContent = title;
  $('#dialog-body').replaceChildren(...content);
  Object.assign($('#dialog-yes'), {textContent: yes ?? '', hidden: !yes});
  $('#dialog-no').textContent = yes ? 'Cancel' : 'Close';
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener(
      'close', () => resolve(dialog.returnValue === 'yes' ? $('form', dialog) : null), {once: true}));
}
