"use strict";
// On the form of a new rule: shows only the chosen kind's field, and suggests pages.
document.addEventListener("DOMContentLoaded", () => {
    const kinds = document.querySelectorAll("input[name=kind]");
    if (!kinds.length) {
        return;
    }
    const showChosen = () => kinds.forEach((kind) => {
        document.querySelector(`.form-row.field-${kind.value}`).classList.toggle("hidden", !kind.checked);
    });
    kinds.forEach((kind) => kind.addEventListener("change", showChosen));
    showChosen();

    const page = document.querySelector("input[name=page]");
    const list = document.createElement("datalist");
    list.id = "page-choices";
    page.after(list);
    page.setAttribute("list", list.id);
    let timer;
    page.addEventListener("input", () => {
        clearTimeout(timer);
        timer = setTimeout(async () => {
            const term = page.value;
            const response = await fetch(`${page.dataset.choices}?${new URLSearchParams({term})}`);
            const {results} = await response.json();
            if (term === page.value) {
                list.replaceChildren(...results.map((url) => new Option("", url)));
            }
        }, 250);
    });
});
