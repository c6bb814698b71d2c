// Which page is shown, how it stays live, and what its buttons do.

import {$, $$, ask, busy, call, complain, element, html, json, show, toast} from './client.js';
import {openWizard} from './wizard.js';

const REFRESH_MILLIS = 1000;
const serves = document.body.dataset.serves === 'true';
let job = null;
let offset = 0;
let refreshFailed = false;
let latestRefresh = 0;

const ofJob = part => `api/jobs/${job}${part}`;

async function refresh() {
  const ticket = ++latestRefresh;
  const parts = job
      ? {'#overview': ofJob(''), '#collections': ofJob(`/collections?${new URLSearchParams({search: $('#search').value, offset})}`)}
      : $('#jobs').hidden ? {} : {'#jobs': 'api/jobs'};
  try {
    const pages = await Promise.all(Object.values(parts).map(path => html(path)));
    if (ticket !== latestRefresh) return;
    Object.keys(parts).forEach((place, index) => show($(place), pages[index]));
    if (refreshFailed) complain(null);
    refreshFailed = false;
  } catch (failure) {
    refreshFailed = true;
    // A job's own console ends with it, which after a switch is as it should be.
    if (failure.away && !serves && $('[data-act=reverse]')) {
      $$('[data-act]').forEach(button => button.hidden = true);
      toast('The job has ended, and its console with it. The command oxbow report writes its report.');
    } else {
      complain(failure);
    }
  }
}

async function route() {
  complain(null);
  job = location.hash.match(/^#\/jobs\/([\w.-]+)$/)?.[1] ?? null;
  const view = job ? 'job' : serves && location.hash === '#/new' ? 'wizard' : 'jobs';
  if (view === 'jobs') {
    const {jobs} = await json('api/jobs');
    if (!serves || !jobs.length) return location.replace(serves ? '#/new' : `#/jobs/${jobs[0].name}`);
  }
  offset = 0;
  $('#search').value = '';
  $$('#overview, #collections').forEach(part => part.replaceChildren());
  $$('[data-view]').forEach(section => section.hidden = section.id !== view);
  $$('nav a').forEach(link => link.ariaCurrent = (link.hash === '#/new') === (view === 'wizard') ? 'page' : null);
  document.title = `${job ?? (view === 'wizard' ? 'New migration' : 'Jobs')} · Oxbow`;
  if (view === 'wizard') return openWizard();
  await refresh();
  $(`#${view} h1`)?.focus();
}

const formOf = id => [$(id).content.cloneNode(true)];

async function showPage(title, path) {
  const page = element('div', '', 'stack');
  show(page, await html(path));
  ask(title, [page]);
}

// Asks first, if the job says that it is about to delete much.
async function order(verb, body) {
  try {
    return await json(ofJob(`/${verb}`), body);
  } catch (failure) {
    if (!failure.needsConsent) throw failure;
    return await ask('Go ahead?', [element('pre', failure.message)], 'Go ahead') && order(verb, {...body, yes: true});
  }
}

async function verify(repair) {
  const verdict = (await order('verify', {repair}))?.verdict;
  if (verdict) toast(verdict.equal ? 'Source and target are equal.' : 'See what the verification has found.');
}

const actions = {
  pause: () => json(ofJob('/pause'), {}),
  resume: () => json(ofJob('/resume'), {}),
  verify: () => verify(false),
  conflicts: () => showPage('Conflicts', ofJob('/conflicts')),
  ranges: ({namespace}) => showPage(`Copy ranges of ${namespace}`, ofJob(`/ranges?${new URLSearchParams({namespace})}`)),
  page: data => offset = Number(data.offset),

  async stop() {
    const text = 'Nothing is deleted, and it can be resumed. While it is stopped, it does not read the source\'s oplog.';
    if (await ask('Stop the job?', [element('p', text)], 'Stop the job')) await json(ofJob('/stop'), {});
  },

  async rate(data) {
    const content = formOf('#rate-form');
    $('input', content[0]).value = data.rate ?? '';
    const form = await ask('Change the rate', content, 'Save');
    if (form) await json(ofJob('/rate'), {rate: form.rate.value.trim() || null});
  },

  async repair() {
    const text = 'Oxbow makes the target equal to the source where they differ. That includes deleting documents and indexes that only the target has.';
    if (await ask('Repair the target?', [element('p', text)], 'Repair the target')) await verify(true);
  },

  async unfence() {
    const text = 'The deployment takes writes again. After a switch, what is written there does not reach the other one.';
    if (await ask('Lift the fence?', [element('p', text)], 'Lift it')) await json(ofJob('/unfence'), {});
  },

  async finalize() {
    const form = await ask('Finalize the migration?', formOf('#finalize-form'), 'Finalize now');
    const lines = form && (await order('cutover', {reverse: form.reverse.checked}))?.lines;
    if (!lines) return;
    const address = lines.at(-1).replace(/^.*?: /, '');
    const snippet = element('div', '', 'snippet');
    const copy = Object.assign(element('button', 'Copy'), {type: 'button'});
    copy.dataset.copy = '';
    snippet.append(element('pre', address), copy);
    ask('Finalized. Switch your applications to:', [snippet, ...lines.slice(0, -1).map(line => element('p', line, 'hint'))]);
  },

  async reverse() {
    const text = 'The old deployment follows the new one from now on, with no new copy, so that you can go back to it.';
    if (await ask('Reverse the job?', [element('p', text)], 'Reverse the job')) await order('cutover', {reverse: true});
  },

  async report() {
    const href = URL.createObjectURL(await (await call(ofJob('/report'))).blob());
    Object.assign(document.createElement('a'), {href, download: `${job}-report.html`}).click();
    URL.revokeObjectURL(href);
  },
};

document.addEventListener('click', async ({target}) => {
  const button = target.closest('[data-act], [data-copy]');
  if (button?.dataset.act) {
    await busy(button, () => actions[button.dataset.act](button.dataset));
    await refresh();
  } else if (button) {
    await busy(button, async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      toast('Copied.');
    });
  }
});

$('#search').addEventListener('input', () => {
  offset = 0;
  refresh();
});
addEventListener('hashchange', () => route().catch(complain));
route().catch(complain);

(async function keepLive() {
  if (!document.hidden) await refresh();
  setTimeout(keepLive, REFRESH_MILLIS);
})();
