// Times in the reader's own zone, and how long is left until a deadline.
const local = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** How far the console's clock is ahead of this machine's. */
let skew = 0;

export function setClock(response) {
  const ahead = Date.parse(response.headers.get("date")) - Date.now();
  // The header has whole seconds, so a small difference says nothing.
  skew = Math.abs(ahead) > 5000 ? ahead : 0;
}

function left(milliseconds) {
  const seconds = Math.ceil(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (seconds <= 0) return "no time left";
  if (minutes < 1) return `${seconds} s left`;
  return minutes < 60 ? `${minutes} min left` : `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
}

export function showTimes(within) {
  for (const time of within.querySelectorAll("time[datetime]")) {
    const at = Date.parse(time.dateTime);
    if (Number.isNaN(at)) continue;
    const text = local.format(at) + (time.closest(".deadline") ? `\n${left(at - Date.now() - skew)}` : "");
    if (time.textContent !== text) time.textContent = text;
  }
}
