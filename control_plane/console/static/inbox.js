// Keeps the approvals inbox current. A card is never redrawn or taken away, and new ones go last,
// so that a half-typed reason survives and no other action's button slides under a finger.

const PAUSE_MS = 3000;
const inbox = document.getElementById("inbox");

function merge(page) {
  document.title = page.title;
  // The same person may have signed in again in another tab.
  if (page.body.dataset.who === document.body.dataset.who) {
    const { value } = page.querySelector("[name=csrf]");
    for (const token of document.querySelectorAll("[name=csrf]")) token.value = value;
  }
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    const inUse = part.contains(document.activeElement);
    if (fresh && !inUse && !fresh.isEqualNode(part)) part.replaceChildren(...fresh.childNodes);
  }
  const pending = page.getElementById("inbox").dataset.pending.split(" ");
  for (const card of inbox.querySelectorAll(".card:not(.gone)")) {
    if (!pending.includes(card.id)) retire(card);
  }
  for (const card of page.querySelectorAll(".card")) {
    if (document.getElementById(card.id)) continue;
    inbox.lastElementChild.before(card);
    card.dispatchEvent(new Event("card-added", { bubbles: true }));
  }
}

function retire(card) {
  card.classList.add("gone");
  const outcome = card.querySelector("h2 a").cloneNode();
  outcome.textContent = "No longer waiting: see what became of it";
  card.querySelector("[data-live]").replaceChildren(outcome);
  for (const button of card.querySelectorAll("button")) button.disabled = true;
}

async function refresh() {
  const standing = document.getElementById("standing");
  try {
    const response = await fetch(location.pathname, { signal: AbortSignal.timeout(15000) });
    if (response.redirected) {
      standing.textContent = "Not up to date: you are signed out. Reload to sign in.";
    } else {
      merge(new DOMParser().parseFromString(await response.text(), "text/html"));
    }
  } catch {
    standing.textContent = "Not up to date: the gateway is not answering. Still trying.";
  }
  setTimeout(refresh, PAUSE_MS);
}

setTimeout(refresh, PAUSE_MS);
