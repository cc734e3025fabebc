const all = (selector) => [...document.querySelectorAll(selector)];
const controls = document.getElementById("controls");
const filter = document.getElementById("filter");
const severity = document.getElementById("severity");
const items = all(".incident, .test, .difference").map((node) => ({ node, text: node.textContent.toLowerCase() }));

function update() {
  const view = document.querySelector("[name=view]:checked")?.value;
  for (const section of all("[data-view]")) section.hidden = Boolean(view) && section.dataset.view !== view;
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = severity?.value;
  for (const { node, text } of items) {
    const fits = !wanted || (node.dataset.severities ?? "").split(" ").includes(wanted);
    node.hidden = !(fits && words.every((word) => text.includes(word)));
  }
  for (const mark of all(".mark")) mark.hidden = document.querySelector(mark.hash).hidden;
  const filtering = words.length > 0 || Boolean(wanted);
  for (const fold of all("[data-view] .folded")) {
    fold.open = filtering;
    fold.firstElementChild.hidden = filtering;
  }
  const counts = ["incident", "test", "difference"].flatMap((noun) => {
    const own = all(`section:not([hidden]) .${noun}`);
    const shown = own.filter((node) => !node.hidden).length;
    return filtering && own.length ? [`${shown} of ${own.length} ${noun}${own.length > 1 ? "s" : ""}`] : [];
  });
  document.getElementById("shown").value = counts.join(", ");
}

// A link to an incident must work from the other view, and when the filter hides the incident.
function reveal(hash) {
  const incident = /^#incident-\d+$/.test(hash) && document.querySelector(hash);
  if (!incident) return;
  for (const radio of all("[name=view][value=incident]")) radio.checked = true;
  if (incident.hidden) for (const field of all("#filter, #severity")) field.value = "";
  update();
  incident.open = true;
  incident.querySelector(".sample")?.setAttribute("open", "");
  incident.scrollIntoView();
  // Following the link moves the focus, so it is set afterwards.
  setTimeout(() => incident.firstElementChild.focus({ preventScroll: true }));
}

if (controls) {
  controls.hidden = false;
  controls.addEventListener("input", update);
  document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
  addEventListener("hashchange", () => reveal(location.hash));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filter || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    filter.focus();
  });
  update();
  reveal(location.hash);
}
