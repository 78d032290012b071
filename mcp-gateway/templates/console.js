// Keeps a page current. Every page works without this.
const INTERVAL_MS = 3000;
const pause = document.getElementById("pause");
const live = document.getElementById("live");

if (pause && live) {
  let isPaused = false;
  pause.hidden = false;
  pause.addEventListener("click", () => {
    isPaused = !isPaused;
    pause.textContent = isPaused ? "Resume" : "Pause";
  });

  // It floats, so that nothing moves under the pointer.
  const news = document.body.appendChild(document.createElement("p"));
  news.id = "news";
  news.setAttribute("role", "status");
  const tell = (text) => {
    if (news.dataset.text === text) return;
    news.dataset.text = text;
    const reload = Object.assign(document.createElement("a"), { href: location.pathname + location.search, textContent: "Reload" });
    news.replaceChildren(...(text ? [`${text} `, reload] : []));
  };

  const isInUse = () => live.querySelector("a:hover, :focus") || !getSelection().isCollapsed;

  async function refresh() {
    const response = await fetch(location.href, { redirect: "manual" });
    if (response.type === "opaqueredirect") return tell("You are logged out. Log in again.");
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
    if (!fresh) return tell("This page could not be refreshed.");
    // What somebody may be reading or about to approve is never replaced.
    if (live.querySelector("form")) return tell(fresh.dataset.state === live.dataset.state ? "" : "The list has changed.");
    tell("");
    if (isPaused || isInUse() || fresh.innerHTML === live.innerHTML) return;
    Object.assign(live.dataset, fresh.dataset);
    live.replaceChildren(...fresh.childNodes);
  }

  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
    if (!isPaused && !document.hidden) await refresh().catch(() => tell("The console does not answer."));
  }
}
