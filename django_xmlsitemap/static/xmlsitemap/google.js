// Posts for the "Ask Google again" buttons, so that the form around them keeps what was typed.
// A page with several buttons loads this once for each; `onclick` holds only one handler.
"use strict";

for (const button of document.querySelectorAll("[data-xmlsitemap-ask]")) {
  button.onclick = async () => {
    const { xmlsitemapAsk: url, token, site, path, failure } = button.dataset;
    const status = button.nextElementSibling;
    button.disabled = true;
    try {
      const body = new URLSearchParams({ csrfmiddlewaretoken: token, site, path });
      const response = await fetch(url, { method: "POST", body, redirect: "error" });
      status.textContent = (await response.json()).message;
      if (response.ok) button.remove();
    } catch {
      status.textContent = failure;
    }
    button.disabled = false;
  };
}
