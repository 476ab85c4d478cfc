// The workbench: its pages, and a watch on the server.
import { get, repeat } from "../shared/api.js";
import { reload, route, showOffline } from "../shared/shell.js";
import { showCampaign } from "./campaign.js";
import { sendChoices } from "./choices.js";
import { showConditions } from "./conditions.js";
import { showDoses } from "./doses.js";
import { listFolder } from "./folder.js";
import { showJobs } from "./jobs.js";
import { showLabels } from "./labels.js";
import { showMeasure } from "./measure.js";
import { showPredict } from "./predict.js";
import { showTrain } from "./train.js";
import { acceptDrops } from "./uploads.js";
import { showVideos } from "./videos.js";
import { showView } from "./view.js";

route({
  videos: { title: "Videos", show: showVideos },
  view: { title: "View", show: showView },
  measure: { title: "Measure", show: showMeasure },
  labels: { title: "Labels", show: showLabels },
  conditions: { title: "Conditions", show: showConditions, parent: "labels" },
  train: { title: "Train", show: showTrain },
  predict: { title: "Predict", show: showPredict },
  campaign: { title: "Campaign", show: showCampaign },
  doses: { title: "Doses", show: showDoses },
});
acceptDrops();
// Another tab or program may have changed the folder. The page is kept, so building it afresh loses nothing.
addEventListener("focus", () => listFolder().then(({ hasNews }) => hasNews && reload(), () => {}));

repeat(async () => {
  try {
    showJobs(await get("jobs", {}, AbortSignal.timeout(20000)));
    const fault = await sendChoices();
    showOffline(fault && `What you enter cannot be kept. ${fault.message}`);
  } catch (error) {
    showJobs(null);
    showOffline(error.status === 403 ? error.message : "No connection to frothscope. If it has stopped, run “frothscope serve” again.");
    throw error;
  }
}, 500);
