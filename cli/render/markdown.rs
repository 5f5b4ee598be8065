//! A verification as a receipt for a pull request.

use paqad_engine::report::Report;
use paqad_engine::util::text;
use paqad_engine::verify::Grade;

/// The most criteria and decisions that are listed. GitHub takes 65,536 characters in a comment.
const MAX_LISTED: usize = 100;

/// `text` on one line, with nothing that Markdown, HTML or a mention could act on.
fn plain(text: &str) -> String {
    let escape = |c: char| match c {
        '@' => "@\u{200b}".to_owned(),
        _ if "\\`*_[]<>|#~&$".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text::one_line(text, 500).chars().map(escape).collect()
}

fn list(title: &str, lines: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let more = lines.len().checked_sub(MAX_LISTED + 1).map(|more| format!("and {} more", more + 1));
    (lines.len() > 0).then(|| {
        format!("### {title}\n\n- {}", text::join(lines.take(MAX_LISTED).chain(more), "\n- "))
    })
}

pub fn receipt(report: &Report) -> String {
    let Some(receipt) = report.receipt() else {
        let mut parts =
            vec!["## Paqad: nothing to verify\n\nNo feature file has changed.".to_owned()];
        parts.extend(
            report
                .items
                .iter()
                .map(|item| format!("⚠️ {}: {}", plain(&item.name), plain(&item.detail))),
        );
        return parts.join("\n\n");
    };
    let rows = receipt.items.iter().map(|item| {
        let mark = match item.grade {
            Grade::Pass => "✅",
            Grade::Warn | Grade::Attention => "⚠️",
            Grade::Unproven | Grade::Inconclusive => "❔",
            Grade::Fail => "❌",
        };
        format!("| {mark} {} | {} | {} |", item.grade, plain(&item.name), plain(&item.detail))
    });
    let mut parts = vec![format!("## Paqad: {}", receipt.outcome)];
    if !receipt.changes.is_empty() {
        let label = if receipt.changes.len() == 1 { "Change" } else { "Changes" };
        parts.push(format!("{label}: {}", plain(&receipt.changes.join(", "))));
    }
    parts.push(format!(
        "| Result | What | Detail |\n| --- | --- | --- |\n{}",
        text::join(rows, "\n")
    ));
    let stages = report
        .stages
        .iter()
        .map(|status| format!("[{}] {}", if status.recorded { 'x' } else { ' ' }, status.stage));
    parts.extend(list("Stages", stages));
    parts.extend(list(
        "Acceptance criteria",
        report.criteria.iter().map(|criterion| plain(criterion)),
    ));
    let decisions = report.decisions.iter().map(|decision| {
        let option = decision
            .options
            .iter()
            .find(|option| Some(&option.option_key) == decision.chosen.as_ref());
        let answer = option.map(|option| &option.label).into_iter().chain(&decision.rationale);
        format!(
            "Q: {} A: {} ({})",
            plain(&decision.title),
            plain(&text::join(answer, ". ")),
            plain(&decision.id)
        )
    });
    parts.extend(list("Decisions", decisions));
    for item in receipt.items.iter().filter(|item| !item.output.is_empty()) {
        let fence =
            "`".repeat(item.output.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        parts.push(format!(
            "### Output of {}\n\n{fence}text\n{}\n{fence}",
            plain(&item.name),
            item.output.trim_end()
        ));
    }
    parts.join("\n\n")
}
