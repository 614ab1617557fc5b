from dataclasses import replace

import pytest
from playwright.sync_api import expect

from refiner.evaluation import compare, evaluate
from refiner.records.traces import BY_PERSON
from refiner.types import Cost, Example, Feedback, Flaw, Problem, Trace, Turn

MARKUP = "=1+1 </script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page logs an error or asks for any other file."""
    page, faults, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))

    def open_report(report):
        report.write_html(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def test_ten_thousand_traces_are_filtered_searched_and_paged(words, score, show):
    stories = [
        [("no", "revise", 0.9), ("yes", "accept", 0.1)],
        [("yes", "accept", 0.2)],
        [("yes", "accept", 0.3)],
        [("no", "accept", 0.4)],
    ]
    page = show(score(*(words.trace(id, *stories[id % 4]) for id in range(10_000))))
    expect(page.locator(".headline")).to_contain_text("The critic helped: accuracy went from 50.0% to 75.0%")
    expect(page.locator("details")).to_have_count(25)
    page.click("#next")
    expect(page.locator("#count")).to_have_text("26 to 50 of 10,000")
    page.select_option("#kind", "slip")
    expect(page.locator("#count")).to_have_text("1 to 25 of 5,000")
    page.click("button[data-outcome=fixed]")
    expect(page.locator("#count")).to_have_text("1 to 25 of 2,500")
    page.fill("#search", "QUESTION 9996?")
    expect(page.locator("#count")).to_have_text("1 to 1 of 1")
    expect(page.locator("mark")).to_have_text(["yes"])
    expect(page.locator("li.flagged")).to_have_text(["no"])
    page.fill("#search", "9997")
    expect(page.locator("#count")).to_have_text("No trace matches")


def test_markup_and_escapes_stay_text(words, show):
    text = f"{MARKUP} \x1b[2J \ud800"
    turn = Turn(text, text, Feedback("revise", text, (Flaw(text, 0),), 0.5))
    trace = Trace(Problem(text, text), [turn], 0, "error", text, method=text, notes=[text])
    report = evaluate(words, [trace], [Example(trace.problem, "yes")], name=text)
    page = show(compare([report, report]))
    for place in (".question", ".id", ".turn li", ".review", ".warning", "#comparison tbody", "#run"):
        expect(page.locator(place).first).to_contain_text(f"{MARKUP} \\x1b[2J \\ud800")
    assert page.evaluate("[window.ran ?? null, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_several_files_on_a_narrow_screen(words, score, show):
    alone = score(words.trace(0, "no"), words.trace(1, stop_reason="error"), name="alone")
    oracle = score(replace(words.trace(0, ("no", "revise"), "yes"), used_gold=True), name="long" * 30)
    page = show(compare([alone, oracle]))
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#comparison tbody").first.locator("tr")).to_have_count(2)
    expect(page.locator("details")).to_have_count(2)
    page.select_option("#run", index=1)
    expect(page.locator(".headline:visible")).to_contain_text("oracle ceiling")
    expect(page.locator("details")).to_have_count(1)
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
    expect(page.locator(".turn li")).to_have_text(["0%think", "80%no", "think", "no"])
    expect(page.locator(".review b")).to_have_text(["Critic: revise", "Person: revise"])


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
