// Copying, the choice of a host, and light or dark.
"use strict";

(() => {
  const html = document.documentElement;

  // With storage blocked, a choice lasts for this page alone.
  function remembered(key, value) {
    try {
      if (value) localStorage.setItem(key, value);
      return localStorage.getItem(key);
    } catch {
      return value;
    }
  }

  for (const button of document.querySelectorAll("button.copy")) {
    button.addEventListener("click", async () => {
      const code = button.parentElement.querySelector("pre");
      try {
        await navigator.clipboard.writeText(code.textContent);
      } catch {
        // A site on plain HTTP has no clipboard.
        getSelection().selectAllChildren(code);
        if (!document.execCommand("copy")) return;
      }
      button.firstChild.className = "i i-check";
      setTimeout(() => { button.firstChild.className = "i i-copy"; }, 1500);
    });
  }

  const hosts = document.querySelector(".install select");

  function chooseHost(name) {
    if ([...hosts.options].some((option) => option.value === name)) hosts.value = name;
    document.querySelector(".install [data-target]").textContent = hosts.selectedOptions[0].dataset.options;
    for (const loss of document.querySelectorAll(".install [data-host]")) {
      loss.hidden = loss.dataset.host !== hosts.value;
    }
  }

  if (hosts) {
    hosts.addEventListener("change", () => chooseHost(remembered("cortex-host", hosts.value)));
    addEventListener("pageshow", () => chooseHost(remembered("cortex-host")));
  }

  // On a narrow screen the navigation scrolls sideways.
  const here = document.querySelector(".top nav [aria-current]");
  if (here) here.parentNode.scrollLeft = here.offsetLeft - (innerWidth - here.offsetWidth) / 2;

  document.querySelector("button.scheme").addEventListener("click", () => {
    html.dataset.scheme = getComputedStyle(html).colorScheme === "dark" ? "light" : "dark";
    remembered("cortex-scheme", html.dataset.scheme);
  });
})();
