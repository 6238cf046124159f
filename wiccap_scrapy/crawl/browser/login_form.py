"""Fills in the login form in the browser, so that the page's own handlers send it."""

from playwright.async_api import ElementHandle, Page

from wiccap_scrapy.crawl.browser.activity import RenderFailed
from wiccap_scrapy.crawl.job import Job
from wiccap_scrapy.engine.templates import fill

_FIND = """([css, names]) => {
    const has = (form, name) => [...form.elements].some(control => control.name === name);
    const fit = form => names.filter(name => has(form, name)).length;
    const forms = [...document.querySelectorAll(css)].map(e => e.closest("form") ?? e.querySelector("form"));
    return forms.filter(form => form && (fit(form) || !names.length)).sort((a, b) => fit(b) - fit(a))[0];
}"""
# Sets what isn't typed. It gives back the field, if there is one to type into.
_SET = """(form, [name, values]) => {
    const all = [...form.elements].filter(control => control.name === name && !control.matches(":disabled"));
    const plain = text => text.trim().replace(/\\s+/g, " ").toLowerCase();
    const chosen = (options, textOf) => values.flatMap(value =>
        options.find(o => o.value === value) ?? options.find(o => plain(textOf(o)) === plain(value)) ?? []);
    const boxes = all.filter(control => ["checkbox", "radio"].includes(control.type));
    const control = all.find(control => control.type !== "hidden") ?? all[0];
    if (boxes.length) {
        const isOn = boxes.length === 1 && values.some(value => /^(true|on)$/i.test(value));
        const wanted = isOn ? boxes : chosen(boxes, box => box.labels[0]?.textContent ?? box.value);
        for (const box of boxes) if (box.checked !== wanted.includes(box)) box.click();
    } else if (!control) {
        for (const value of values)
            form.append(Object.assign(document.createElement("input"), {type: "hidden", name, value}));
    } else if (control.options) {
        const wanted = chosen([...control.options], option => option.text);
        for (const option of control.options) option.selected = wanted.includes(option);
        for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind, {bubbles: true}));
    } else if (!control.matches("button, [type=submit], [type=image], [type=button]")) {
        if (control.checkVisibility()) return control;
        control.value = values[0] ?? "";
    }
}"""
_SEND = """(form, [css, inputs]) => {
    const buttons = [...document.querySelectorAll(css ?? "button, input")].filter(control =>
        control.form === form && !control.matches(":disabled") && (css || ["submit", "image"].includes(control.type)));
    const named = buttons.filter(button => Object.hasOwn(inputs, button.name));
    const button = named.find(button => inputs[button.name].includes(button.value)) ?? named[0] ?? buttons[0];
    if (button) button.click();
    else if (!css) HTMLFormElement.prototype.requestSubmit.call(form);
    return Boolean(button || !css);
}"""


async def submit_login(page: Page, job: Job, number: int) -> bool:
    assert job.plan.login
    link = job.plan.login.forms[number]
    assert link.form
    rule = link.form.rule
    form = await _element(page, rule.css or "form", link.form.names)
    try:
        inputs = {
            entry.name: [job.secrets.typed_on(page.url, fill(value, link.values)) for value in entry.values]
            for entry in rule.inputs
        }
    except ValueError as error:
        raise RenderFailed(str(error)) from None
    for name, values in inputs.items():
        if field := (await form.evaluate_handle(_SET, [name, values])).as_element():
            await field.fill(values[0] if values else "")
            await field.evaluate("field => field.blur()")
    if not await form.evaluate(_SEND, [rule.click, inputs]):
        raise RenderFailed(f"The login form has no button {rule.click!r} that can be clicked. Check the Form's Click.")
    return True


async def _element(page: Page, css: str, names: list[str]) -> ElementHandle:
    form = (await page.wait_for_function(_FIND, arg=[css, names])).as_element()
    assert form
    return form
