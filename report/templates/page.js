const filter = document.getElementById("filter");
const severity = document.getElementById("severity");
const incidents = [...document.querySelectorAll(".incident")];

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const incident of incidents) {
    const text = incident.textContent.toLowerCase();
    const wanted = ["", incident.dataset.severity].includes(severity.value);
    incident.hidden = !(wanted && words.every((word) => text.includes(word)));
    for (const mark of document.querySelectorAll(`.mark[href="#${incident.id}"]`)) {
      mark.hidden = incident.hidden;
    }
  }
  const shown = incidents.filter((incident) => !incident.hidden).length;
  document.getElementById("shown").value = shown < incidents.length ? `${shown} of ${incidents.length}` : "";
}

filter?.addEventListener("input", applyFilter);
severity?.addEventListener("input", applyFilter);
for (const mark of document.querySelectorAll(".mark")) {
  mark.addEventListener("click", () => document.querySelector(`${mark.hash} .sample`)?.setAttribute("open", ""));
}
