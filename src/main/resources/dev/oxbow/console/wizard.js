// The steps from a connection string to a running job.

import {$, $$, busy, complain, html, json, show} from './client.js';

const forms = $$('[data-step]');
const [sourceForm, treeForm, targetForm, reviewForm] = forms;
let current = 0;

function goTo(step) {
  current = step;
  forms.forEach((form, index) => form.hidden = index !== step);
  $$('#wizard-steps li').forEach((item, index) => {
    item.className = index < step ? 'done' : index === step ? 'current' : 'ahead';
    item.ariaCurrent = index === step ? 'step' : null;
  });
  (step === 0 ? sourceForm.source : $('h2', forms[step])).focus();
}

export async function openWizard() {
  goTo(current);
  show($('#connections'), await html('api/connections'));
  const taken = (await json('api/jobs')).jobs.map(job => job.name);
  const name = targetForm.elements.name;
  for (let number = 2; taken.includes(name.value); number++) name.value = `${name.defaultValue}-${number}`;
}

const membersOf = database => $$('[data-collection]', database.parentElement);

// As a pattern, any other name would stand for more than itself, or for another.
const arePlain = names => names.every(name => !/[*?]|^\{|\s$/.test(name));

// What is unticked is left out, so that collections which appear later still move.
function selection() {
  const include = [];
  const exclude = [];
  const databases = $$('[data-database]');
  for (const database of databases.filter(one => one.checked || one.indeterminate)) {
    const name = database.dataset.database;
    const named = ticked => membersOf(database).filter(one => one.checked === ticked).map(one => `${name}.${one.dataset.collection}`);
    if (arePlain(named(true)) && (named(false).length > named(true).length || !arePlain(named(false)))) {
      include.push(...named(true));
    } else {
      include.push(name);
      exclude.push(...named(false));
    }
  }
  if (databases.length && !include.length) throw new Error('Nothing is ticked. Choose at least one collection.');
  if (databases.every(one => one.checked)) return {};
  if (!arePlain([...include, ...exclude])) {
    throw new Error('A name with * or ? in it, or a space at its end, cannot be picked by itself. Tick all such names, or none.');
  }
  return {include, exclude};
}

function plan() {
  const {kind, target, directory, version, name, rate, expire, webhook} = targetForm.elements;
  return {
    source: sourceForm.source.value,
    target: kind.value === 'local' ? `local:${directory.value}?version=${version.value}` : target.value,
    name: name.value,
    ...selection(),
    rate: rate.value.trim() || null,
    expire: expire.value || null,
    webhook: webhook.value.trim() || null,
  };
}

async function review() {
  $('#review').innerHTML = await html('api/check', plan());
  $('#start').disabled = $('[data-ready]').dataset.ready !== 'true';
}

function showKind() {
  $$('[data-kind]').forEach(part => part.disabled = part.dataset.kind !== targetForm.elements.kind.value);
}

function onSubmit(form, work) {
  form.addEventListener('submit', event => {
    event.preventDefault();
    busy($('.primary', form), work);
  });
}

if (forms.length) {
  onSubmit(sourceForm, async () => {
    $('#tree').innerHTML = await html('api/inspect', {address: sourceForm.source.value});
    goTo(1);
  });
  onSubmit(treeForm, () => {
    selection();
    goTo(2);
  });
  onSubmit(targetForm, async () => {
    show($('#target-facts'), await html('api/target', {address: plan().target}));
    await review();
    goTo(3);
  });
  onSubmit(reviewForm, async () => {
    const {name} = await json('api/jobs', plan());
    forms.forEach(form => form.reset());
    showKind();
    current = 0;
    location.hash = `#/jobs/${name}`;
  });
  $('#recheck').addEventListener('click', event => busy(event.target, review));
  $$('[data-back]').forEach(button => button.addEventListener('click', () => {
    complain(null);
    goTo(current - 1);
  }));
  targetForm.addEventListener('change', showKind);
  $('#tree').addEventListener('change', ({target}) => {
    const database = $('[data-database]', target.closest('.tree > li'));
    const members = membersOf(database);
    if (target === database) {
      members.forEach(member => member.checked = database.checked);
    } else {
      database.checked = members.every(member => member.checked);
      database.indeterminate = !database.checked && members.some(member => member.checked);
    }
  });
}
