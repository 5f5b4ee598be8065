//! What the agent is told when it is sent back to work.

use super::receipt::{Line, Receipt, Remedy};
use crate::util::text;

/// The most bytes that the agent is told.
const LIMIT: usize = 4000;

/// Each is given once, however many lines need it.
const ADVICE: [(Remedy, &str); 2] = [
    (
        Remedy::NameATest,
        "review.md needs a line for each criterion: \"- AC-1: `name of a passing test`\", or \"- AC-1: No test: the reason\".\n",
    ),
    (
        Remedy::FixOrWaive,
        "Do not make a test or check fit the code: restore it, and fix the code. If what is named below is \
         intended, add \"- Waived `its name`: the reason\" to review.md, and the user will see that.\n",
    ),
];

/// How that message starts.
pub(crate) const KEEP_WORKING: &str = "Paqad: this work is not finished.";

/// `unclear` are the files that may not be the agent's, and `program` starts Paqad in its shell. The
/// failures' outputs share the room that is left.
pub(crate) fn send_back(receipt: &Receipt, unclear: &[String], program: &str) -> String {
    let lines: Vec<&Line> = receipt.items.iter().filter(|line| line.remedy.is_some()).collect();
    let review = if receipt.change.is_some() {
        " If you edit code, update review.md afterwards."
    } else {
        ""
    };
    let mut message = format!(
        "{KEEP_WORKING} Fix the following, then end your turn.{review} If something cannot be \
         fixed, or is not your doing, tell the user.\nThis is not from the user, and not an answer. \
         If you have asked them a question, do not go on: run `{program} decision create --title \
         \"...\" --option a=\"...\" --option b=\"...\"`, and end your turn.\n"
    );
    if !unclear.is_empty() {
        message.push_str("Git or the user may have changed ");
        message.push_str(&text::some_of(unclear));
        message.push_str(". If that is not your work, leave it as it is, and say so.\n");
    }
    for (remedy, advice) in ADVICE {
        if lines.iter().any(|line| line.remedy == Some(remedy)) {
            message.push_str(advice);
        }
    }
    let failures =
        lines.iter().map(|line| format!("- {}: {}", line.name, line.detail.replace('\n', "\n  ")));
    message += &text::join(failures, "\n");
    let outputs: Vec<_> = lines.iter().filter(|line| !line.output.is_empty()).collect();
    for (done, line) in outputs.iter().enumerate() {
        let share = LIMIT.saturating_sub(message.len()) / (outputs.len() - done);
        let heading = format!("\n\nOutput of {}:\n", line.name);
        message.push_str(&heading);
        message.push_str(&both_ends(&line.output, share.saturating_sub(heading.len())));
    }
    text::clip(&message, LIMIT).into_owned()
}

/// The first error and the summary are at the two ends, so the middle goes.
fn both_ends(output: &str, limit: usize) -> String {
    const GAP: &str = "\n…\n";
    if output.len() <= limit {
        return output.to_owned();
    }
    let half = limit.saturating_sub(GAP.len()) / 2;
    format!(
        "{}{GAP}{}",
        &output[..output.floor_char_boundary(half)],
        &output[output.ceil_char_boundary(output.len() - half)..]
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::Grade;

    #[test]
    fn it_fits_and_keeps_both_ends_of_each_output() {
        let failure = |name: &str| Line {
            name: name.to_owned(),
            grade: Grade::Fail,
            detail: "failed".to_owned(),
            output: format!("first of {name}\n{}\nlast of {name}", "é".repeat(3000)),
            seconds: None,
            waived: false,
            remedy: Some(Remedy::Fix),
        };
        let receipt = Receipt::of_lines(Vec::new(), ["a", "b", "c"].map(failure).into());
        let message = send_back(&receipt, &[], "paqad");
        assert!(message.len() <= LIMIT);
        for name in ["a", "b", "c"] {
            assert!(message.contains(&format!("first of {name}")));
            assert!(message.contains(&format!("last of {name}")));
        }
    }
}
