// Keeps a served page honest: it follows the workspace, or else it says that it is out of date.
"use strict";

(() => {
  const EVERY = 1500;
  const PATIENCE = 4000;
  const main = document.querySelector("main"), warning = document.getElementById("Warning");
  const address = () => location.pathname + location.search;
  let confirmed = new Date(), timer, isChecking = false;
  // What was typed, and the cause of a refusal, would be lost with the page.
  let isBusy = Boolean(main.querySelector("[role=alert]"));

  function warn(text) {
    warning.hidden = !text;
    const span = warning.querySelector("span");
    if (span.textContent !== text) span.textContent = text;
    main.classList.toggle("stale", Boolean(text));
  }

  const since = () => `What you see is from ${confirmed.toLocaleTimeString()}.`;
  const silent = () => warn(`The server does not answer. ${since()}`);

  async function get(place) {
    const response = await fetch(place, { signal: AbortSignal.timeout(60_000) });
    if (response.status === 401) {
      main.replaceChildren();
      location.replace(address());
    }
    if (!response.ok) throw Object.assign(new Error(), { refusal: (await response.json()).error });
    return response;
  }

  async function follow() {
    const html = await (await get(address())).text();
    const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
    if (isBusy) return;
    for (const { id, open } of main.querySelectorAll("details[id]")) {
      fresh.querySelector(`#${CSS.escape(id)}`)?.toggleAttribute("open", open);
    }
    const stops = () => [...main.querySelectorAll("a, summary")];
    const focused = stops().find((each) => each === document.activeElement)?.outerHTML;
    main.replaceChildren(...fresh.childNodes);
    stops().find((each) => each.outerHTML === focused)?.focus({ preventScroll: true });
    main.dataset.revision = fresh.dataset.revision;
  }

  async function check() {
    if (isChecking || document.hidden) return;
    isChecking = true;
    clearTimeout(timer);
    const began = Date.now(), late = setTimeout(silent, PATIENCE);
    try {
      const { revision } = await (await get("/revision")).json();
      let isCurrent = revision === main.dataset.revision;
      const isHeld = () => isBusy || main.querySelector("form:focus-within");
      if (!isCurrent && "follows" in main.dataset && !isHeld()) {
        await follow();
        isCurrent = !isBusy;
      }
      if (isCurrent) confirmed = new Date();
      warn(isCurrent ? "" : `The workspace has changed. ${since()}`);
    } catch ({ refusal }) {
      if (refusal) warn(`This page is out of date: ${refusal.message}. ${since()}`);
      else silent();
    }
    clearTimeout(late);
    isChecking = false;
    // A large workspace is asked less often, so that open pages leave the server time to work.
    timer = setTimeout(check, Math.min(Math.max(EVERY, 4 * (Date.now() - began)), 10_000));
  }

  main.addEventListener("input", () => { isBusy = true; });
  main.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });
  document.addEventListener("visibilitychange", check);
  timer = setTimeout(check, EVERY);
})();
