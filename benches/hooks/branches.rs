//! How the cost of `verify --base` grows with the number of changes on a branch.

use crate::project::code;
use crate::stopwatch::{Run, Yardstick, measure};
use crate::support::{PLAN, REVIEW, SPEC, World};

pub fn table(world: &World) {
    println!(
        "| Changes on the branch | ms | ms for each further change | Peak MB |\n| --: | --: | --: | --: |"
    );
    world.commit();
    let base = world.git(&["rev-parse", "HEAD"]);
    let (mut made, mut last_time) = (0, None);
    for changes in [10, 100, 1000] {
        for number in made..changes {
            let source = format!("src/branch/c{number}.rs");
            for (path, text) in [PLAN, SPEC, REVIEW] {
                let text = format!("{}\nNumber {number}\n", text.replace("src/app.txt", &source));
                world.write(path.replace("demo", &format!("branch-{number}")), text);
            }
            world.write(source, code(number, 10));
            if number % 10 == 9 {
                world.commit();
            }
        }
        let reading = measure("verify", Yardstick::EmptyProcess, |_| {
            Run::command(world, &["verify", "--base", base.trim()])
        });
        assert!(reading.output.contains("Checks pass, not proven"), "{}", reading.output);
        let each = last_time.map_or("–".to_owned(), |last| {
            format!(
                "{:.2}",
                (reading.time - last) / f64::from(u16::try_from(changes - made).unwrap())
            )
        });
        println!("| {changes} | {:.0} | {each} | {:.0} |", reading.time, reading.megabytes);
        (made, last_time) = (changes, Some(reading.time));
    }
}
