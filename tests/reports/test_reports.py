import base64
import re
from xml.etree import ElementTree

import frothscope
from frothscope.analysis import describe
from frothscope.reports import score_table

HOSTILE = "<script>alert(1)</script> $x^$ & 泡沫"


def pictures(html, media_type):
    return [
        base64.b64decode(data)
        for data in re.findall(f'src="data:{re.escape(media_type)};base64,([^"]+)', html)
    ]


def plot_texts(html):
    return {
        text.strip()
        for svg in pictures(html, "image/svg+xml")
        for text in ElementTree.fromstring(svg).itertext()
    }


def test_a_readings_page_stands_alone_and_shows_outlines(lab, tmp_path):
    frothscope.report([lab / "test0.mp4", lab / "test7.mp4"], tmp_path / "r.html", every_s=0.4)
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert len(pictures(html, "image/jpeg")) == 2
    assert {
        "Share below, by area (%)",
        describe("d32_px").title,
        "Time into the recording (s)",
        "test7.mp4",
    } <= plot_texts(html)
    assert not re.search(r'(src|href)="(?!data:)', html)


def test_users_text_stays_text(make_readings, tmp_path):
    readings, assays = make_readings(recordings=8)
    model = frothscope.train(
        readings, labels=assays.rename(columns={"ash_pct": HOSTILE}), target=HOSTILE, method="ridge"
    )
    for data in (model, readings.replace("test00.mp4", HOSTILE)):
        frothscope.report(data, tmp_path / "r.html")
        html = (tmp_path / "r.html").read_text(encoding="utf-8")
        assert "<script" not in html
        assert "&lt;script&gt;alert(1)" in html
        assert any("$x^$ & 泡沫" in text for text in plot_texts(html))


def test_a_class_report_has_its_confusion_matrix_and_labels_the_leak(make_readings, tmp_path):
    readings, sheet = make_readings(recordings=8)
    sheet["state"] = ["thin", "thick"] * 4
    model = frothscope.train(
        readings, labels=sheet, target="state", method="ridge", frame_split=True
    )
    frothscope.report(model, tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert {"thin", "thick", "Labelled", "Predicted"} <= plot_texts(html)
    assert "split by frame (leaks)" in html
    assert "8 labels in 8 independent groups" in html


def test_a_bias_is_shown_to_the_digits_of_the_error(make_readings):
    readings, assays = make_readings(recordings=8)
    record = frothscope.train(readings, labels=assays, target="ash_pct", method="ridge").record
    scores = {"rmse": 0.08, "mse": 12345.6, "bias": -1.78e-16}
    rows = score_table(record.model_copy(update={"validation": scores}))[1]
    assert rows[0].cells == ["0.0800", "12346", "0.0000"]
