"""A model's part of a page."""

from frothscope.labels import listed
from frothscope.models import quantity_of
from frothscope.prediction import Model
from frothscope.reports._model_figures import model_figures, search_note
from frothscope.reports._pages import PageSection
from frothscope.reports._summary import basis, choices, score_table, verdict
from frothscope.reports._words import origin, title


def model_sections(model: Model) -> list[PageSection]:
    sections = []
    for sensor in model.sensors:
        record = sensor.record
        notes = [*record.notes, *choices(record), *search_note(record)]
        if record.training:
            notes.append(
                "The row of training labels shows how closely the model fits, not its skill."
            )
        if record.by_frame:
            notes.append(
                "The split by frame puts frames of one recording on both sides. "
                "It scores memory, not skill."
            )
        if model.measuring:
            unused = set(map(quantity_of, set(sensor.inputs.names) - set(sensor.used_inputs)))
            names = [n for n in dict.fromkeys(sensor.inputs.quantities()) if n not in unused]
            inputs = listed(sorted(names, key=lambda name: name not in model.process_inputs), 30)
            notes.append(f"Inputs: {inputs}.")
        notes += origin([], [model.measuring.setup] if model.measuring else [], model.failures)
        sections.append(
            PageSection(
                f"{title(sensor.target)}, by {record.method}",
                [basis(record)],
                (verdict(record), record.beats_baseline),
                score_table(record),
                illustrations=model_figures(sensor, model.rule.time_zone),
                notes=notes,
            )
        )
    return sections
