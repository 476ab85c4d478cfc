import frothscope


def test_a_view_for_another_size_is_rescaled_or_drawn_anew(bench, bench_folder, visit):
    path = bench_folder / "large.toml"
    path.write_text("size_px = [384, 288]\nregion = [20, 20, 340, 240]\nmm_per_px = 0.25\n")
    user = visit(bench)
    user.follow("View")
    user.page.locator("select:has(option[value='large.toml'])").select_option("large.toml")
    user.sees("drawn on 384 \u00d7 288 px, but the picture is 192 \u00d7 144 px")

    def saved_as(name):
        user.field("Save as").fill(name)
        user.button("Save view").click()
        user.sees(f"Saved {name}.")
        return frothscope.View.from_toml(bench_folder / name)

    user.button("Same scene: rescale the view").click()
    assert saved_as("same.toml") == frothscope.View.from_toml(path).replace(same_scene=True)
    user.page.locator("select:has(option[value='large.toml'])").select_option("large.toml")
    user.button("Start a new view").click()
    assert saved_as("new.toml") == frothscope.View(size_px=(192, 144))
