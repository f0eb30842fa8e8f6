use super::*;

fn statistics(figures: &[(&str, f64)]) -> Statistics {
    let mut statistics = Statistics::default();
    figures.iter().for_each(|&(name, value)| statistics.add(name, value));
    statistics
}

#[test]
fn the_headline_suits_the_driver() {
    let headline = |names: &[&str]| {
        let figures: Vec<_> = names.iter().map(|&name| (name, 1.0)).collect();
        statistics(&figures).headline().unwrap().to_owned()
    };
    assert_eq!(headline(&["Hash", "Code size", "Instructions", "VALU"]), "VALU");
    assert_eq!(headline(&["Cycle Count", "Instruction Count"]), "Instruction Count");
    assert_eq!(headline(&["Register Count", "Binary Size"]), "Binary Size");
    assert_eq!(headline(&["Pipeline hash", "Bundles"]), "Bundles");
}

#[test]
fn entry_points_add_work_and_share_the_lowest_occupancy() {
    let both = [("VALU", 5.0), ("Max Waves", 8.0), ("VALU", 7.0), ("Max Waves", 16.0)];
    assert_eq!(statistics(&both), statistics(&[("VALU", 12.0), ("Max Waves", 8.0)]));
}

#[test]
fn work_time_spills_and_occupancy_decide_a_regression() {
    let names = ["VALU", "SALU", "Inverse Throughput", "Spilled VGPRs", "Subgroups per SIMD"];
    let of = |values: [f64; 5]| statistics(&names.into_iter().zip(values).collect::<Vec<_>>());
    let verdict = |values| of(values).regression_from(&of([10.0, 3.0, 20.0, 0.0, 16.0]));
    assert_eq!(verdict([10.0, 3.0, 20.0, 0.0, 16.0]), None);
    assert_eq!(verdict([8.0, 5.0, 19.0, 0.0, 20.0]), None);
    assert_eq!(verdict([11.0, 3.0, 20.0, 0.0, 16.0]).unwrap(), "VALU went from 10 to 11");
    assert!(verdict([9.0, 3.0, 21.0, 0.0, 16.0]).unwrap().starts_with("Inverse Throughput"));
    assert!(verdict([9.0, 3.0, 20.0, 1.0, 16.0]).unwrap().starts_with("Spilled VGPRs"));
    assert!(verdict([9.0, 3.0, 20.0, 0.0, 12.0]).unwrap().starts_with("Subgroups per SIMD"));
}

/// A worker that opens a device, waits for a request, and then runs `script`.
fn faulty_worker(script: &str) -> Worker {
    let identity = Identity { device: "mock".into(), driver: "mock".into(), build: [0; 16] };
    let greeting = serde_json::to_string(&Ok::<_, String>(identity)).unwrap();
    let script = format!("echo noise; echo '{}{greeting}'; read -r _; {script}", worker::MARK);
    let mut command = Command::new("sh");
    command.args(["-c", &script]);
    Worker::start(command, START_LIMIT).unwrap().0
}

#[test]
fn a_crash_or_hang_is_an_error_of_one_module() {
    assert_eq!(faulty_worker("exit 1").ask(b"\n", START_LIMIT), Err(Unmeasured::Crashed));
    assert_eq!(faulty_worker("read -r _").ask(b"\n", Duration::ZERO), Err(Unmeasured::TimedOut(0)));
}
