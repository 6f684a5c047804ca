// Keeps each half-written reason in this tab, so that it outlasts deciding another card, a reload
// and signing in again. A draft is its writer's, and goes once it stands as the decision's reason.

const keyOf = (id) => `draft ${document.body.dataset.who} ${id}`;

function restore(card) {
  const field = card.querySelector("textarea");
  if (field) field.value ||= sessionStorage.getItem(keyOf(card.id)) ?? "";
}

document.addEventListener("input", ({ target }) => {
  const card = target.closest(".card");
  if (card && target.matches("textarea")) sessionStorage.setItem(keyOf(card.id), target.value);
});

document.querySelectorAll(".card").forEach(restore);
document.addEventListener("card-added", ({ target }) => restore(target));

const decided = document.querySelector("[data-decided]");
if (decided) sessionStorage.removeItem(keyOf(decided.dataset.decided));

const notice = document.querySelector("[data-too-late]");
const draft = notice && sessionStorage.getItem(keyOf(notice.dataset.tooLate));
if (draft && notice.hidden) {
  notice.querySelector("blockquote").textContent = draft;
  notice.hidden = false;
}
if (draft) sessionStorage.removeItem(keyOf(notice.dataset.tooLate));

// Any other form is kept only from being sent until its page is next drawn, which after an ended
// login or an outage is with nothing done.
const sent = JSON.parse(sessionStorage.getItem(keyOf("sent")));
sessionStorage.removeItem(keyOf("sent"));

for (const form of document.querySelectorAll("form[data-draft]")) {
  const address = `${form.getAttribute("action")}#${form.id}`;
  const fields = [...form.querySelectorAll("textarea, input:not([type])")];
  form.addEventListener("submit", () => {
    const texts = fields.map((field) => field.value);
    sessionStorage.setItem(keyOf("sent"), JSON.stringify({ address, texts }));
  });
  if (sent?.address === address && !new URLSearchParams(location.search).has("done")) {
    fields.forEach((field, nth) => (field.value = sent.texts[nth] ?? field.value));
    form.closest("details")?.setAttribute("open", "");
  }
}
