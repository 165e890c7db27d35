// Which view is on show. It is in the address, as `#view=sentences&q=he`.

const address = () => new URLSearchParams(location.hash.slice(1));

function setAddress(values) {
  const hash = `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
  history.replaceState(null, "", hash);
  byId(`tab-${values.view}`).href = hash;
}

const STILL = { open() {}, focus() {}, redraw() {}, keys: () => ({}) };
const VIEWS = new Map([["check", new CheckView()], ["sentences", new ListView()], ["overview", STILL]]);
for (const name of VIEWS.keys()) if (!byId(`view-${name}`)) VIEWS.delete(name);

let view = STILL;

function openView() {
  const usual = DATA.queue.length || !VIEWS.has("overview") ? "check" : "overview";
  const wanted = VIEWS.has(address().get("view")) ? address().get("view") : usual;
  for (const name of VIEWS.keys()) {
    byId(`view-${name}`).hidden = name !== wanted;
    byId(`tab-${name}`).setAttribute("aria-current", name === wanted ? "page" : "false");
  }
  document.body.dataset.view = wanted;
  scrollTo(0, 0);
  view = VIEWS.get(wanted);
  view.open();
}

addEventListener("hashchange", openView);
answers.addEventListener("change", () => view.redraw());
openView();
