import pandas as pd
import pytest

from frothscope.campaigns import guess_roles
from frothscope.tables import read_table


@pytest.mark.parametrize("assay", ["Au (g/t)", "Cu %", "fe_pct", "Зола, %"])
def test_an_assay_is_told_from_the_doses(assay):
    doses = {"Cu sulphate (g/t)": [10, 10, 20, 20], "Wash water": [1, 2, 1, 2]}
    sheet = pd.DataFrame(doses | {assay: [3.1, 3.4, 4.2, 5.0], "Recovery": [70, 75, 81, 84]})
    roles = guess_roles(read_table(sheet))
    assert (roles.doses, roles.assays) == (tuple(doses), (assay, "Recovery"))
