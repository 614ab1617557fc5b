import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from refiner.evaluation import compare, evaluate
from refiner.records.traces import BY_PERSON
from refiner.types import Cost, Example, Feedback, Flaw, Problem, Trace, Turn
from tests.pages import SCREENS, faults, long_trace, tab_to

pytestmark = pytest.mark.slow

MARKUP = "=1+1 </script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page logs an error or asks for any other file."""
    page, errors, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or errors.append(request.url))

    def open_report(report):
        report.write_html(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not errors


def test_many_traces_are_filtered_searched_and_paged(words, score, show):
    stories = [
        [("no", "revise", 0.9), ("yes", "accept", 0.1)],
        [("yes", "accept", 0.2)],
        [("yes", "accept", 0.3)],
        [("no", "accept", 0.4)],
    ]
    page = show(score(*(words.trace(id, *stories[id % 4]) for id in range(2_000))))
    expect(page.locator(".headline")).to_contain_text(
        "The critic helped, beyond noise: accuracy went from 50.0% to 75.0%"
    )
    expect(page.locator(".trace")).to_have_count(25)
    page.click("#next")
    expect(page.locator("#count")).to_have_text("26 to 50 of 2,000")
    page.select_option("#kind", "slip")
    expect(page.locator("#count")).to_have_text("1 to 25 of 1,000")
    page.click("button[data-outcome=fixed]")
    expect(page.locator("#count")).to_have_text("1 to 25 of 500")
    page.fill("#search", "QUESTION 1996?")
    expect(page.locator("#count")).to_have_text("1 to 1 of 1")
    expect(page.locator("mark")).to_have_text(["yes"])
    expect(page.locator("li.flagged")).to_have_text(["2no"])
    page.fill("#search", "1997")
    expect(page.locator("#count")).to_have_text("No trace matches")


def test_markup_and_escapes_stay_text(words, show):
    text = f"{MARKUP} \x1b[2J \ud800 **[a](b)** $\\href{{c}}{{\\text{{<img src=x>}}}}$"
    turn = Turn(text, text, Feedback("revise", text, (Flaw(text, 0),), 0.5))
    trace = Trace(Problem(text, text), [turn], 0, "error", text, method=text, notes=[text])
    report = evaluate(words, [trace], [Example(trace.problem, "yes")], name=text)
    page = show(compare([report, report]))
    for place in (".trace > summary .rich", ".id", ".turn li", ".review", ".warning", "#comparison tbody", "#run"):
        expect(page.locator(place).first).to_contain_text(f"{MARKUP} \\x1b[2J \\ud800")
    assert page.evaluate(
        "[window.ran ?? null, document.images.length + document.links.length, document.scripts.length]"
    ) == [None, 0, 6]


def test_several_files_on_a_narrow_screen(words, score, show):
    alone = score(words.trace(0, "no"), words.trace(1, stop_reason="error"), name="alone")
    oracle = score(replace(words.trace(0, ("no", "revise"), "yes"), used_gold=True), name="long" * 30)
    page = show(compare([alone, oracle]))
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#comparison tbody").first.locator("tr")).to_have_count(2)
    expect(page.locator(".trace")).to_have_count(2)
    page.select_option("#run", index=1)
    expect(page.locator(".headline:visible")).to_contain_text("oracle ceiling")
    expect(page.locator(".trace")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.fixture
def scored(words, score):
    stories = [
        [("no", "revise", 0.9), ("yes", "accept", 0.1)],
        [("yes", "revise", 0.395), ("no", "accept", 0.2)],
        [("yes", "accept", 0.25)],
    ]
    traces = [words.trace(id, *stories[id % 3], threshold=0.3, cost=Cost(len(stories[id % 3]))) for id in range(90)]
    return score(*traces, name="a model with a long name, and its critic")


def test_the_thresholds_used_and_recommended_are_named_and_marked(scored, show):
    page = show(scored)
    expect(page.locator(".verdict")).to_contain_text("threshold 0.3")
    for title in ("Accuracy by threshold", "Generator calls per problem, by threshold"):
        chart = page.get_by_role("img", name=title)
        expect(chart.locator(".mark")).to_have_text(["used 0.3", "recommended 0.4"])
        used, line, shade = (chart.locator(part).bounding_box() for part in (".used line", "polyline", ".unknown"))
        assert (line["x"], shade["x"] + shade["width"]) == pytest.approx((used["x"], used["x"]), abs=5)
    expect(page.get_by_role("img", name="Accuracy against the share answered")).to_be_visible()


def test_step_scores_stand_beside_their_steps_and_a_person_is_named(words, score, show):
    by_critic, by_person = words.trace(0, "no"), words.trace(1, ("no", "revise"), notes=[BY_PERSON])
    by_critic.turns[0].feedback = Feedback("revise", p_wrong=0.8, step_scores=(0, 0.8))
    page = show(score(by_critic, by_person))
    page.locator(".trace > summary").last.click()
    expect(page.locator(".turn li")).to_have_text(["1think0%", "2no80%", "1think", "2no"])
    expect(page.locator(".review b")).to_have_text(["The critic rejects", "The reviewer rejects"])


def test_the_filters_and_the_list_agree_after_back_forward_and_reload(words, score, scored, show):
    def shows(run, outcome, search, count):
        for control, value in (("#run", run), ("#outcome", outcome), ("#search", search)):
            expect(page.locator(control)).to_have_value(value)
        expect(page.locator("#count")).to_have_text(count)
        expect(page.locator(".headline:visible")).to_contain_text("90 problems" if run else "1 problem")

    page = show(compare([score(words.trace(0, "no")), scored]))
    page.select_option("#run", index=1)
    page.select_option("#outcome", "fixed")
    page.fill("#search", "question")
    page.click("#next")
    page.goto("about:blank")
    for move in (page.go_back, page.reload):
        move()
        shows("1", "fixed", "question", "26 to 30 of 30")
    page.go_back()
    shows("1", "fixed", "question", "1 to 25 of 30")
    page.go_back()
    shows("1", "", "", "1 to 25 of 90")
    page.go_back()
    shows("", "", "", "1 to 1 of 1")
    page.go_forward()
    shows("1", "", "", "1 to 25 of 90")
    page.evaluate("location.hash = 'run=7&outcome=none&page=9'")
    shows("", "", "", "1 to 1 of 1")


def test_samples_thinking_and_latex_are_shown_and_reached_by_keyboard(words, show):
    trace = long_trace()
    page = show(evaluate(words, [trace], [Example(trace.problem, "yes")]))
    expect(page.locator(".group .answer")).to_contain_text(["yes2 of 4right", "1 of 4wrong", "No answer1 of 4wrong"])
    expect(page.locator(".group summary").nth(2)).to_contain_text("90% likely wrongEvidence: prm 2.5 · length -1")
    expect(page.locator(".turn > .review")).to_contain_text("step 35: slip")
    tab_to(page, ".trace > summary")
    for _ in range(2):
        page.keyboard.press("Enter")
    expect(page.locator(".flagged .number")).to_have_text("35")
    expect(page.locator(".flagged mfrac")).to_be_in_viewport()
    folded = {".turn summary": ".turn msup", ".group summary": ".group .review"}
    for title, content in folded.items():
        expect(page.locator(content).first).to_be_hidden()
        tab_to(page, title)
        page.keyboard.press("Enter")
        expect(page.locator(content).first).to_be_visible()
    expect(page.locator(".group .review").first).to_have_text("This is no word problem.")
    page.locator("#raw").press("Enter")
    expect(page.locator(".flagged .rich")).to_have_text(trace.turns[0].steps[34], use_inner_text=True)


def test_contrast_and_targets_on_any_screen(words, scored, show):
    trace = long_trace()
    page = show(compare([evaluate(words, [trace], [Example(trace.problem, "yes")]), scored]))
    for run in (0, 1):
        page.select_option("#run", index=run)
        expect(page.locator(".turn")).to_have_count(1 + run)
        assert [faults(page, *screen) for screen in SCREENS] == [[]] * len(SCREENS)


def test_no_change_or_test_is_shown_where_nothing_could_be_revised(words, score, show):
    page = show(score(words.trace(0, ("yes", "accept", 0.1)), words.trace(1, ("no", "abstain"))))
    expect(page.locator(".trace > summary .badge")).to_have_text(["right", "wrong"])
    assert page.locator(".tiles").inner_text().split("\n") == ["Answers right", "50.0%", "Drafts judged", "50.0%"]
    assert not re.search("interval|McNemar|points|fixed", page.inner_text("main"))
    page.select_option("#verdict", "abstains")
    expect(page.locator(".id")).to_have_text(["1"])


CRAMPED = """() => {
  const box = (cell) => { const r = new Range(); r.selectNodeContents(cell); return r.getBoundingClientRect(); };
  const touch = (a, b) => a.width && b.width && b.left - a.right < 12 && a.top < b.bottom && b.top < a.bottom;
  const cells = [...document.querySelectorAll("th, td")].filter((cell) => cell.nextElementSibling);
  const clipped = [...document.querySelectorAll("html, .scroll")].filter((e) => e.scrollWidth > e.clientWidth);
  return [...cells.filter((c) => touch(box(c), box(c.nextElementSibling))), ...clipped].map((e) => e.innerText);
}"""


def test_columns_neither_run_together_nor_off_a_narrow_screen(scored, show):
    page = show(compare([scored, scored]))
    expect(page.get_by_role("img", name="Accuracy against calls").locator(".value")).to_have_text(["1, 2"])
    for width in (340, 480, 700, 820, 920, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(CRAMPED) == [], width
