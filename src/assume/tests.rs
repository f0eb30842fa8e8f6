use super::*;

fn bounds(file: &str, subject: Subject, ty: Ty) -> (Bounds, Vec<String>) {
    let (mut bounds, mut matched) = (Bounds::default(), BTreeSet::new());
    Assumptions::parse(file).unwrap().apply(&subject, ty, &mut bounds, &mut matched);
    (bounds, matched.into_iter().collect())
}

fn uniform<'a>(paths: &'a [&'a str]) -> Subject<'a> {
    Subject {
        kind: Kind::Uniform,
        paths,
        binding: Some((1, 2)),
        offset: Some(16),
        ..Subject::default()
    }
}

#[test]
fn a_name_matches_whole_trailing_parts_of_a_path() {
    for (name, matches) in
        [("size", true), ("params.size", true), ("ize", false), ("params", false)]
    {
        let file = format!("[[uniform]]\nname = '{name}'\nrange = [1, 64]");
        let (found, labels) = bounds(&file, uniform(&["params.size"]), Ty::I32);
        assert_eq!(
            found.range,
            if matches { Range::Unsigned(1, 64) } else { Range::Any },
            "{name}"
        );
        assert_eq!(labels.len(), usize::from(matches));
    }
}

#[test]
fn entries_about_one_value_all_hold() {
    let file = "[[uniform]]\nset = 1\nbinding = 2\noffset = 16\nrange = [-4, 9.5]\n\
                [[uniform]]\nname = 'n'\nrange = [-inf, 100]\nintegral = true";
    let (found, labels) = bounds(file, uniform(&["n"]), Ty::I32);
    assert_eq!(found.range, Range::Signed(-4, 9));
    assert_eq!(labels, ["uniform `n`", "uniform set 1 binding 2 offset 16"]);
    let (found, _) = bounds(file, uniform(&["n"]), Ty::F32);
    assert_eq!((found.range, found.not_nan, found.integral), (Range::Float(-4.0, 9.5), true, true));
}

#[test]
fn a_range_that_fits_neither_reading_of_an_integer_says_nothing() {
    let file = "[[uniform]]\nname = 'n'\nrange = [-1, 200]";
    assert_eq!(bounds(file, uniform(&["n"]), Ty::I8).0.range, Range::Any);
}

#[test]
fn an_attribute_is_an_input_but_not_the_reverse() {
    let located = |kind| Subject { kind, location: Some(3), ..Subject::default() };
    let matches = |title: &str, kind| {
        let file = format!("[[{title}]]\nlocation = 3\nunorm = true");
        bounds(&file, located(kind), Ty::F32).0.range == Range::Float(0.0, 1.0)
    };
    assert!(matches("input", Kind::Attribute) && matches("attribute", Kind::Attribute));
    assert!(!matches("attribute", Kind::Input));
}

#[test]
fn mistakes_are_named_with_their_place() {
    for (file, message) in [
        ("[[input]]\nname = 'a'\nrnage = [0, 1]", "line 3, column 1: unknown field `rnage`"),
        (
            "\r\n[[input]]\r\nrange = [0, 1]",
            "line 2, column 1: this input needs a `name` or a `location`",
        ),
        ("[[uniform]]\nname = 'a'\nrange = [2, 1]", "the lower one first"),
        ("[[uniform]]\nname = 'a'\nrange = [nan, 1]", "the lower one first"),
        ("[[uniform]]\nname = 'a'\nrange = ['x', 1]", "line 3, column 9: expected a number"),
        ("[[texture]]\nname = 'a'", "promises nothing"),
        ("[device]\nmax-subgroup-size = 48", "line 1, column 1: subgroup sizes are powers of two"),
        ("[device]\nmax-workgroup-count = [1, 2, 3, 4]", "three positive numbers"),
        ("[devices]", "line 1, column 2: unknown field `devices`"),
    ] {
        let error = Assumptions::parse(file).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
