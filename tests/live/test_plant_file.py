from pathlib import Path

import pytest

from frothscope import InputError
from frothscope.live import Plant, check_plant

SECRET = "hunter2-x"
CAMERA = f'[[camera]]\nname = "a"\nsource = "rtsp://viewer:{SECRET}@127.0.0.1:9/a"\n'
ALARM = '[[camera.alarm]]\nname = "x"\n'


def plant_file(folder, text):
    (folder / "plant.toml").write_text(text)
    return folder / "plant.toml"


def test_paths_follow_the_file_and_values_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/w#rd")
    monkeypatch.setenv("PORT", "8123")
    (tmp_path / "view.toml").write_text("mm_per_px = 0.2")
    text = CAMERA.replace(SECRET, "${PASSWORD}") + 'view = "view.toml"\n[web]\nport = "${PORT}"'
    plant = Plant.from_toml(plant_file(tmp_path, text))
    assert plant.store == tmp_path / "history.db"
    assert (plant.web.host, plant.web.port) == ("127.0.0.1", 8123)
    assert plant.camera[0].view.mm_per_px == 0.2
    assert (
        plant.camera[0].source.get_secret_value() == "rtsp://viewer:p%40ss%2Fw%23rd@127.0.0.1:9/a"
    )
    assert "p%40ss" not in repr(plant) + plant.model_dump_json()


@pytest.mark.parametrize(
    ("written", "opened"),
    [
        ("v:p@s#s?%zz@127.0.0.1:9/a", "v:p%40s%23s%3F%25zz@127.0.0.1:9/a"),
        ("v:12#3@[::1]", "v:12%233@[::1]"),
        ("v:a%2Fb%25@localhost/a?b=1", None),
        ("127.0.0.1:9/user=v&password=p@ss&channel=1", None),
    ],
)
def test_a_password_in_the_url_may_hold_any_sign(make_plant, written, opened):
    source = make_plant(source=f"rtsp://{written}").camera[0].source
    assert source.get_secret_value() == f"rtsp://{opened or written}"


def test_a_file_from_notepad_is_read(tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "a.mp4").touch()
    text = "store = 'data\\new.db'\n[[camera]]\nname = 'a'\nsource = 'clips\\a.mp4'\n"
    (tmp_path / "plant.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    plant = Plant.from_toml(tmp_path / "plant.toml")
    assert plant.store == tmp_path / "data" / "new.db"
    assert plant.camera[0].source.get_secret_value() == str(tmp_path / "clips" / "a.mp4")


@pytest.mark.parametrize("source", ["${UNSET}", "rtsp://v:${UNSET}@${UNSET}:${UNSET}/a"])
def test_work_on_the_history_needs_no_passwords(tmp_path, run, source):
    file = plant_file(tmp_path, f'[[camera]]\nname = "a"\nsource = "{source}"')
    (tmp_path / "in.csv").write_text("time,ash_pct\n2024-03-01T10:00Z,8")
    assert run("import-labels", file, tmp_path / "in.csv")[0] == 0
    assert run("export", file, "--what", "assays", "-o", tmp_path / "out.csv")[0] == 0


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "camera: Field required"),
        (CAMERA + "evry_s = 5", "Did you mean 'every_s'"),
        (CAMERA.replace("source", "sorce"), "Did you mean 'source'"),
        (CAMERA.replace("[[camera]]", "[[cameras]]"), "Did you mean 'camera'"),
        (CAMERA.replace(SECRET, f"{SECRET}/b"), "write / as %2F"),
        (CAMERA.replace(SECRET, f"a@{SECRET}/b"), "write / as %2F"),
        (CAMERA.replace(SECRET, f"12/{SECRET}"), "write / as %2F"),
        ('store = "data\\history.db"\n' + CAMERA, "between single quotes"),
        ('store = "data\\new.db"\n' + CAMERA, "between single quotes"),
        (CAMERA + '[web]\ncertificate = "plant.toml"\nprivate_key = "plant.toml"', "[web] cannot"),
        (
            CAMERA + f'[[web.user]]\nname = "a"\nrole = "viewer"\npassword_hash = "{SECRET * 3}"',
            "frothscope password",
        ),
        (CAMERA + f'[mqtt]\npassword = "{SECRET}"', "needs a username"),
        (CAMERA + "every_s = 0", "camera.0.every_s"),
        (CAMERA + CAMERA, "used twice"),
        (CAMERA.replace('name = "a"', ""), "camera.0.name"),
        (CAMERA.replace("rtsp", "rstp"), "no file, nor"),
        (CAMERA.replace("viewer", "${NO_SUCH_VARIABLE}"), "NO_SUCH_VARIABLE is not set"),
        (CAMERA.replace("[[camera]]", "[camera]"), "camera"),
        (CAMERA + 'models = ["none.froth"]', "none.froth does not exist"),
        (CAMERA + "view = { region = [1, 2] }", "region"),
        (CAMERA + ALARM + 'value = "d32_px"', "either limits"),
        (CAMERA + ALARM + 'value = "d32_mm"\nabove = 1', "not a quantity"),
        (CAMERA + ALARM + 'value = "d32_px"\nclasses = ["a"]', "needs limits"),
        ('time_zone = "Mars"\n' + CAMERA, "Unknown time zone"),
        (CAMERA + '[web]\nhost = "0.0.0.0"', "needs a login"),
        (CAMERA + '[opcua]\nhost = "0.0.0.0"', "trusted certificates"),
        (CAMERA + f'[[opcua.user]]\nname = "a"\npassword = "{SECRET}"', "need certificate"),
        (CAMERA + '[modbus]\nhost = "::"', "needs allowed_clients"),
        (CAMERA + CAMERA.replace('"a"', '"b"') + "[modbus]", "unit number"),
        (CAMERA + "[modbus]\nregisters = { ash = 1000 }", "which no camera has"),
        (CAMERA + f'[mqtt]\npassword = "{SECRET}"\nca_certificate = "plant.toml"', "tls = true"),
    ],
)
def test_check_names_the_mistake_but_no_password(tmp_path, run, text, told):
    status, _, errors = run("serve", plant_file(tmp_path, text), "--check")
    assert status == 2
    assert told in errors
    assert SECRET not in errors


def test_check_starts_and_writes_nothing(tmp_path, run):
    status, _, errors = run("serve", plant_file(tmp_path, CAMERA + "[opcua]\n[modbus]"), "--check")
    assert (status, [path.name for path in tmp_path.iterdir()]) == (0, ["plant.toml"])
    assert "a: rtsp, every 5 s by default:" in errors


@pytest.mark.parametrize(
    ("camera", "told"),
    [
        ({"view": {"mm_per_px": 0.2}}, "trained on lengths in pixels"),
        ({"recipe": "ash-paper"}, "trained on the recipe default:"),
        ({"alarm": [{"name": "x", "value": "condition", "classes": ["wet"]}]}, "coarse, fine"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(make_plant, lab_models, camera, told):
    with pytest.raises(InputError, match=told):
        check_plant(make_plant(models=[lab_models["condition"]], **camera))


def test_the_example_is_a_valid_plant_file(tmp_path, monkeypatch, lab_models):
    monkeypatch.setenv("CAMERA_PASSWORD", SECRET)
    example = Path(__file__).parents[2] / "deploy" / "plant.toml"
    (tmp_path / "ash.froth").write_bytes(lab_models["ash"].read_bytes())
    plant = Plant.from_toml(plant_file(tmp_path, example.read_text()))
    assert plant.modbus.units == {"rougher-1": 1, "rougher-2": 2}
