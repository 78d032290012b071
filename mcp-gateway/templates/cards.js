// Brings approvals' cards up to date in place. What is being read or aimed at does not move.
import { showTimes } from "/times.js";

const list = document.getElementById("cards");
const clear = document.getElementById("clear");

/** Each element's HTML as the console sent it, before times were localised. */
const sent = new WeakMap();
const remember = (element) => sent.set(element, element.outerHTML);
const differs = (element, fresh) => sent.get(element) !== fresh.outerHTML;
const FIXED_PARTS = "#count, #none, #pager";
document.querySelectorAll(`#cards > * > *, ${FIXED_PARTS}`).forEach(remember);

/** The cards that were added and have not been on the screen. */
const unseen = new Set();

export const openCards = () => [...list.querySelectorAll(".approval:not(.ended)")];

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export function unseenCards() {
  // A sliver at the bottom edge is not enough.
  const isSeen = (card) => card.getBoundingClientRect().top < innerHeight - 100;
  for (const card of unseen) if (!card.matches("#cards > :not(.ended)") || isSeen(card)) unseen.delete(card);
  return [...unseen];
}

/** Makes a change, and scrolls by as much as that has moved the card in use. */
function keepingPlace(change) {
  const candidates = [list.querySelector(".approval:hover"), list.querySelector(".approval:focus-within"), ...openCards()];
  const anchor = candidates.find((card) => card && isOnScreen(card));
  const [before, wasOpen] = [anchor?.getBoundingClientRect(), !anchor?.matches(".ended")];
  // A short page could not scroll that far.
  const reach = (y) => (document.body.style.minHeight = y > 0 ? `${y + innerHeight}px` : "");
  reach(scrollY);
  change();
  showTimes(document);
  if (clear) clear.hidden = !list.querySelector(".ended");
  if (!anchor?.isConnected) return;
  const after = anchor.getBoundingClientRect();
  // A card that ends loses what was above the screen, so it is held by its foot.
  const isCut = wasOpen && anchor.matches(".ended") && before.top < 0;
  const y = scrollY + (isCut ? after.bottom - Math.min(before.bottom, innerHeight) : after.top - before.top);
  reach(y);
  scrollTo(scrollX, y);
}

/** Replaces only the parts that differ, so a selection, a typed reason and the focus survive. */
function update(card, fresh) {
  const parts = [...card.children].filter((part) => sent.has(part));
  const freshParts = [...fresh.children];
  const isAlike = card.className === fresh.className;
  if (isAlike && !parts.some((part, index) => differs(part, freshParts[index]))) return;

  const focused = card.contains(document.activeElement) && document.activeElement;
  const fields = () => [...card.querySelectorAll("[name=reason], [name=seconds]")];
  const typed = new Map(fields().map(({ name, value }) => [name, value]));
  // It keeps its room on the screen, so that the cards below stay where they are.
  const { top, bottom, height } = card.getBoundingClientRect();
  const room = fresh.matches(".ended") ? Math.min(bottom, innerHeight) - Math.max(top, 0) : height;
  card.style.minHeight = isOnScreen(card) ? `${room}px` : "";
  freshParts.forEach(remember);
  if (isAlike) {
    parts.forEach((part, index) => sent.get(part) === sent.get(freshParts[index]) || part.replaceWith(freshParts[index]));
  } else {
    card.className = fresh.className;
    card.replaceChildren(...freshParts);
  }
  for (const field of fields()) {
    const value = typed.get(field.name);
    const fits = !field.options || [...field.options].some((option) => option.value === value);
    if (value && fits && field.value !== value) field.value = value;
  }
  // Never to a button: the next key press was meant for the card as it was.
  if (focused && !focused.isConnected) (fields().find(({ name }) => name === focused.name) ?? card).focus({ preventScroll: true });
}

/** Takes over the cards and counts of `page`, and `others`, which are cards that it has no more. */
export function merge(page, others) {
  keepingPlace(() => {
    for (const fresh of [...page.querySelectorAll("#cards > *"), ...others]) {
      const card = document.getElementById(fresh.id);
      if (card) {
        update(card, fresh);
      } else if (!fresh.matches(".ended")) {
        [...fresh.children].forEach(remember);
        unseen.add(list.appendChild(fresh));
      }
    }
    for (const part of document.querySelectorAll(FIXED_PARTS)) {
      const fresh = page.getElementById(part.id);
      if (!differs(part, fresh)) continue;
      const focused = part.querySelector(":focus")?.textContent;
      remember(fresh);
      part.replaceWith(fresh);
      [...fresh.querySelectorAll("a")].find((link) => link.textContent === focused)?.focus({ preventScroll: true });
    }
  });
}

/** What stands for a card of which the console knows nothing more. */
export function forgotten(id) {
  const card = Object.assign(document.createElement("article"), { id, className: "card approval ended" });
  card.append(Object.assign(document.createElement("h2"), { id: `${id}-title`, textContent: "This approval has ended." }));
  return card;
}

/** Says on a card why its answer failed, or with no text takes that back. */
export function showProblem(card, text) {
  card.querySelector(".problem")?.remove();
  if (!text) return;
  const problem = Object.assign(document.createElement("p"), { className: "warning problem", role: "alert", textContent: text });
  keepingPlace(() => card.append(problem));
  problem.scrollIntoView({ block: "nearest" });
}

function clearEnded() {
  list.querySelectorAll(".ended").forEach((card) => card.remove());
  document.body.style.minHeight = "";
  clear.hidden = true;
}

if (clear) {
  clear.hidden = !list.querySelector(".ended");
  clear.addEventListener("click", () => {
    clearEnded();
    (list.firstElementChild ?? document.getElementById("pause")).focus();
  });
  // Nobody is reading, and the next call should not arrive under a pile of old ones.
  document.addEventListener("visibilitychange", () => document.hidden && !openCards().length && clearEnded());
}
