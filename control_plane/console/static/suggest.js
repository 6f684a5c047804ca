// Has the switch form suggest the names of whichever kind is chosen.

const kind = document.querySelector("select[name=kind]");
const suggest = () => kind.form.elements.name.setAttribute("list", `names-${kind.value}`);

kind?.addEventListener("change", suggest);
if (kind) addEventListener("pageshow", suggest); // going back restores a choice, and tells nobody
