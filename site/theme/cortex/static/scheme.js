// Runs before the page is drawn, so that it never flashes in the wrong colours.
document.documentElement.classList.add("scripted");
try {
  const scheme = localStorage.getItem("cortex-scheme");
  if (scheme) document.documentElement.dataset.scheme = scheme;
} catch {
  // With storage blocked, the system's scheme holds.
}
