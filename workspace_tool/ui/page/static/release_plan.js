// A change's release plan: its stages, the ranges to edit, and the branches to merge.

const STAGE_PAGE_SIZE = 10;

function releaseRow({ repo, version, next_version: next, bump, packages }) {
  const step = next
    ? span("id", version && faint(`${version} → `), next)
    : faint(packages.length > 0 ? "version not known" : "no package");
  return html(
    "div",
    { class: "release", "data-key": repo, "data-release": repo },
    html("p", { class: "heading" }, html("b", {}, repo), bump && pill("quiet push", bump)),
    step,
  );
}

/** A stage keeps its number in an export whose filter has emptied an earlier one. */
const stageOf = (repos, index) =>
  repos.length > 0 &&
  html(
    "div",
    { class: "stage", "data-key": index },
    html("h3", { "aria-label": `Stage ${index + 1}` }, index + 1),
    paged(`stage ${index + 1}`, repos, releaseRow, STAGE_PAGE_SIZE),
  );

function editRow({ provider, file, line, from, to, by_hand: byHand }) {
  const place = present([file, line]).join(":");
  return html(
    "div",
    { class: "row edit", tabindex: -1, "data-key": `${place} ${provider}` },
    span("id", place),
    html("b", {}, provider),
    span(
      "id",
      html("del", {}, from || "any version"),
      to && [faint(" → "), html("ins", {}, to)],
      byHand && faint(` by hand: ${byHand}`),
    ),
  );
}

function releasePlan({ plan, unmerged, branch }) {
  const hasStages = plan?.stages.some((repos) => repos.length > 0);
  if (!hasStages && !plan?.findings.length) return null;
  const toMerge = unmerged.map(({ repo, uncommitted }) =>
    uncommitted ? `${repo} (not committed)` : repo,
  );
  const locks = plan.lock_files.map(({ file, provider }) => `${file} (after ${provider})`);
  const notes = present([
    toMerge.length > 0 &&
      html("p", {}, faint("Still to merge: "), `${branch} in ${fewOf(toMerge)}`),
    locks.length > 0 && html("p", {}, faint("Lock files to refresh: "), fewOf(locks)),
    plan.no_release.length > 0 &&
      html("p", {}, faint("No edits to release: "), fewOf(plan.no_release)),
    plan.action && command(plan.action),
  ]);
  return section(
    "Release plan",
    null,
    html(
      "div",
      { class: "card" },
      hasStages && html("div", { class: "stages" }, plan.stages.map(stageOf)),
      plan.edits.length > 0 && [
        columns("edit", "Range to edit", "On", "From and to"),
        paged("edits", plan.edits, editRow, STAGE_PAGE_SIZE),
      ],
      paged("plan findings", plan.findings, (finding) => findingCard(finding), 2),
      notes.length > 0 && html("footer", {}, notes),
    ),
  );
}
