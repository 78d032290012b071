// Keeps a page current, and says when it cannot. Every page works without this.
import * as cards from "/cards.js";
import { setClock, showTimes } from "/times.js";

const INTERVAL_MS = 3000;
/** Longer than the console waits for its store, so that it can say so itself. */
const PATIENCE_MS = 7000;

const main = document.querySelector("main");
const { root } = main.dataset;
const live = document.getElementById("live");
const hasCards = Boolean(document.getElementById("cards"));
const title = document.title;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

const state = { isPaused: false, isLoggedOut: false, isStale: false, hasNewFault: false, waiting: Number(live?.dataset.waiting ?? 0), trouble: "" };
/** The HTML of `live` as the console last sent it, and the newest approval when the page opened. */
let sent = live?.innerHTML;
const newestAtFirst = live?.dataset.newest;

// It floats, so that nothing moves under the pointer.
const news = make("p", { id: "news", role: "status" });

function latestNews() {
  const reload = { textContent: "Reload", href: location.pathname + location.search };
  if (state.isLoggedOut) return [];
  if (state.trouble) return [`${state.trouble} What you see may be out of date.`, reload];
  if (state.hasNewFault) return ["The policy or the configuration did not load.", reload];
  if (state.isStale) return ["This page has changed.", reload];
  const unseen = cards.unseenCards();
  if (unseen.length) return [`${unseen.length} new below.`, { textContent: "Show", href: `#${unseen[0].id}` }];
  const next = document.querySelector("#pager [rel=next]");
  return next && live.dataset.newest > newestAtFirst ? ["New calls are on a later page.", { textContent: "Go on", href: next.href }] : [];
}

function tell() {
  const mark = state.trouble ? "(!) " : state.waiting ? `(${state.waiting}) ` : "";
  document.title = state.isLoggedOut ? "Logged out · gavel" : mark + title;
  const [text = "", link] = latestNews();
  if (news.dataset.said === text + link?.href) return;
  news.dataset.said = text + link?.href;
  news.replaceChildren(...(text ? [`${text} `, make("a", link)] : []));
}

/** Whoever comes to this screen next may not be the user, so nothing stays on it. */
function showLoggedOut() {
  state.isLoggedOut = true;
  document.querySelector("header")?.remove();
  main.className = "alone";
  main.replaceChildren(
    make("h1", { textContent: "You are logged out" }),
    make("p", { className: "summary", role: "alert", textContent: "No new call is shown here until you are back in." }),
    make("a", { className: "button", href: location.pathname, textContent: "Log in again" }),
  );
}

/** What the console has at `address`. It throws, with words for the user, if it gives nothing. */
async function load(address, options) {
  let response, text;
  try {
    response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
    text = await response.text();
  } catch {
    throw new Error("The console does not answer.");
  }
  if (new URL(response.url).pathname === "/login") {
    showLoggedOut();
    throw new Error("You are logged out.");
  }
  setClock(response);
  const page = new DOMParser().parseFromString(text, "text/html");
  const said = page.querySelector("main [role=alert]")?.textContent;
  return { page, text, status: response.status, problem: response.ok ? "" : (said ?? "The console does not answer.") };
}

async function loadOrThrow(address) {
  const loaded = await load(address);
  if (loaded.problem) throw new Error(loaded.problem);
  return loaded;
}

async function refreshCards(page) {
  // A card that has left the list has most often ended, and its own page says how.
  const others = [];
  for (const { id } of cards.openCards().filter((card) => !page.getElementById(card.id))) {
    const own = await load(`${root}approvals/${id}`);
    if (own.problem && own.status !== 404) throw new Error(own.problem);
    others.push(own.page.getElementById(id) ?? cards.forgotten(id));
  }
  if (!state.isLoggedOut) cards.merge(page, others);
}

function refreshWhole(fresh) {
  const selection = getSelection();
  const isInUse = live.querySelector("a:hover, button:hover, :focus") || (!selection.isCollapsed && selection.containsNode(live, true));
  const hasChanged = fresh.innerHTML !== sent;
  state.isStale = hasChanged && Boolean(isInUse);
  if (!hasChanged || isInUse) return;
  sent = fresh.innerHTML;
  live.replaceChildren(...fresh.childNodes);
  showTimes(live);
}

/** A warning that came or went would move the page, so a new one is news, and an old one keeps its room. */
async function refreshFaults() {
  const [shown, fresh] = [document, (await loadOrThrow(`${root}faults`)).page].map((it) => it.getElementById("faults"));
  state.hasNewFault = fresh.hasChildNodes() && fresh.innerHTML !== shown.innerHTML;
  if (fresh.hasChildNodes() || !shown.querySelector(".warning")) return;
  shown.style.minHeight = `${shown.offsetHeight}px`;
  shown.replaceChildren(make("p", { className: "card", role: "status", textContent: "The files have loaded." }));
}

async function refresh(isAsked) {
  const follows = hasCards ? !("final" in live.dataset) : pause && !document.hidden;
  const isRefreshed = follows && (isAsked || !state.isPaused);
  if (isRefreshed) {
    const { page } = await loadOrThrow(location.href);
    const fresh = page.getElementById("live");
    if (!fresh) throw new Error("This page could not be refreshed.");
    await (hasCards ? refreshCards(page) : refreshWhole(fresh));
    Object.assign(live.dataset, fresh.dataset);
  }
  state.waiting = Number(isRefreshed && hasCards ? live.dataset.waiting : (await loadOrThrow(`${root}waiting`)).text);
  await refreshFaults();
}

/** Refreshes take turns, or an earlier one could undo a later one. */
let turn = Promise.resolve();
function check(isAsked = false) {
  turn = turn.then(async () => {
    if (state.isLoggedOut) return;
    state.trouble = await refresh(isAsked).then(() => "", (error) => error.message);
    tell();
  });
  return turn;
}

/** Sends an answer without leaving the page, so that the place and other cards' reasons are kept. */
async function answer(event) {
  event.preventDefault();
  const form = event.target;
  const card = form.closest(".approval");
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  cards.showProblem(card, "");
  const unsure = "The console did not answer, so your answer may or may not have been taken.";
  const sending = load(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  const problem = await sending.then((it) => (it.status === 502 || it.status === 504 ? unsure : it.problem), () => unsure);
  const hadFocus = card.contains(document.activeElement);
  // A refusal is shown on the card as it now is. Silence is reported without a second wait.
  if (problem !== unsure) await check(true);
  cards.showProblem(card, problem);
  if (hadFocus && !problem && card.contains(document.activeElement)) card.focus({ preventScroll: true });
  card.ariaBusy = null;
}

// Unlike a cookie, storage is kept from the host's other ports. A browser may refuse it.
function storage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** A link to an approval names no session, so this takes it to the browser's latest, if that lasts. */
async function skipLogin(approval) {
  const latest = storage((it) => it.getItem("root"));
  if (!/^\/s\/[\w-]+\/$/.test(latest)) return;
  const response = await fetch(`${latest}waiting`, { redirect: "manual" }).catch(() => null);
  if (response?.ok) location.replace(`${latest}approvals/${approval}`);
}

const pause = document.getElementById("pause");
if (pause) {
  pause.hidden = false;
  pause.addEventListener("click", () => {
    state.isPaused = !state.isPaused;
    pause.textContent = state.isPaused ? "Resume" : "Pause";
  });
}

const linked = document.querySelector("[data-approval]");
if (linked) skipLogin(linked.dataset.approval);

if (root) {
  storage((it) => it.setItem("root", root));
  document.body.append(news);
  document.getElementById("cards")?.addEventListener("submit", answer);
  document.addEventListener("visibilitychange", () => check());
  addEventListener("scroll", tell, { passive: true });
  showTimes(main);
  setInterval(() => showTimes(main), 1000);
  tell();
  const poll = () => setTimeout(() => check().then(poll), INTERVAL_MS);
  poll();
}
