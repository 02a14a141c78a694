// Pairs with the code that a QR link carries in its fragment.

// The app on the home screen is named apart from the same phone's browser.
if (navigator.standalone || matchMedia("(display-mode: standalone)").matches) {
  document.querySelector("form").elements.app.value = "on";
}

function takeCode() {
  if (location.pathname !== "/pair" || location.hash.length < 2) return;
  const form = document.querySelector("form");
  form.elements.code.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.requestSubmit();
}

takeCode();
addEventListener("hashchange", takeCode);
