//! The interface for compilers with their own IR.

use satura::host::{
    Builder, Exit, Form, Instruction, Op, Operand, Permissions, Precision, Program, Promise, Step,
    Subgroup, Ty, Value,
};
use satura::{Error, FloatMode, Optimizer, Options, RuleSet, Target};

fn inputs<const N: usize>(builder: &mut Builder, ty: Ty) -> [Value; N] {
    [(); N].map(|()| builder.opaque(ty, &[], Promise::default()).unwrap())
}

/// Ends the function with a root that reads `results`, and optimizes it.
fn optimize(mut builder: Builder, results: &[Value], options: Options) -> Program {
    builder.root(results).unwrap();
    builder.leave().unwrap();
    Optimizer::new(options).optimize_function(&builder.finish().unwrap()).unwrap().0
}

fn instructions(program: &Program) -> Vec<&Instruction> {
    let steps = program.blocks().iter().flat_map(|block| &block.steps);
    steps.filter_map(|step| if let Step::Compute(it) = step { Some(it) } else { None }).collect()
}

fn forms(program: &Program) -> Vec<Form> {
    instructions(program).iter().map(|instruction| instruction.form).collect()
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// `outer(inner(a, b), c)`.
fn nested(ty: Ty, [inner, outer]: [Op; 2], precision: Precision, options: Options) -> Vec<Form> {
    let mut builder = Builder::new();
    builder.set_precision(precision);
    let [a, b, c] = inputs(&mut builder, ty);
    let first = builder.op(inner, &[a, b]).unwrap();
    let second = builder.op(outer, &[first, c]).unwrap();
    forms(&optimize(builder, &[second], options))
}

#[test]
fn a_multiply_fuses_only_where_a_rounding_may_go() {
    let ops = [Op::FMul, Op::FAdd];
    let exact = options(|options| options.float = FloatMode::Exact);
    assert_eq!(nested(Ty::F32, ops, Precision::Fast, Options::default()), [Form::Plain(Op::Fma)]);
    assert_eq!(nested(Ty::F32, ops, Precision::Fast, exact), ops.map(Form::Plain));
    for precision in [Precision::NoContraction, Precision::Strict] {
        assert_eq!(nested(Ty::F32, ops, precision, Options::default()), ops.map(Form::Plain));
    }
}

#[test]
fn three_operand_forms_follow_the_target() {
    for (ty, [inner, outer]) in [(Ty::F32, [Op::FMin; 2]), (Ty::I32, [Op::Shl, Op::Or])] {
        let on = |name: &str| {
            let options = options(|options| options.target = Target::builtin(name).unwrap());
            nested(ty, [inner, outer], Precision::Fast, options)
        };
        assert_eq!(on("rdna2"), [Form::Fused { inner, outer }]);
        assert_eq!(on("generic"), [inner, outer].map(Form::Plain));
    }
}

#[test]
fn modifiers_join_their_instruction() {
    let mut builder = Builder::new();
    let ([x], two) = (inputs(&mut builder, Ty::F32), builder.constant(2.0_f32));
    let magnitude = builder.op(Op::FAbs, &[x]).unwrap();
    let negated = builder.op(Op::FNeg, &[magnitude]).unwrap();
    let power = builder.op(Op::Exp2, &[negated]).unwrap();
    let doubled = builder.op(Op::FMul, &[power, two]).unwrap();
    let clamped = builder.op(Op::FSat, &[doubled]).unwrap();
    let program = optimize(builder, &[clamped], options(|it| it.float = FloatMode::Exact));
    let [only] = instructions(&program)[..] else { panic!("{:#?}", program.blocks()) };
    assert_eq!((only.form, only.scale, only.saturate), (Form::Plain(Op::Exp2), Some(2.0), true));
    let input = only.inputs[0];
    assert_eq!((input.operand, input.absolute, input.negate), (Operand::Value(x), true, true));
}

#[test]
fn a_host_supplies_its_target_and_rules_as_text() {
    let build = |options: Options| {
        let mut builder = Builder::new();
        let [x] = inputs(&mut builder, Ty::I32);
        let reversed = builder.op(Op::BitReverse, &[x]).unwrap();
        let count = builder.op(Op::BitCount, &[reversed]).unwrap();
        let [offset, width] = [2_u32, 3].map(|number| builder.constant(number));
        let field = builder.op(Op::UBfe, &[x, offset, width]).unwrap();
        let forms = forms(&optimize(builder, &[count, field], options));
        [Op::BitReverse, Op::UBfe].map(|op| forms.contains(&Form::Plain(op)))
    };
    assert_eq!(build(options(|options| options.rules = RuleSet::default())), [true, true]);
    let rule = "(rule count-reversed (bitcount (bitreverse ?x)) (bitcount ?x))";
    let own = options(|options| {
        options.rules = RuleSet::parse("mine.rules", rule).unwrap();
        options.target = Target::parse("name = 'mine'\nwithout = ['bfe']").unwrap();
    });
    assert_eq!(build(own), [false, false]);
}

#[test]
fn a_decided_branch_goes_and_a_division_stays_under_its_guard() -> Result<(), Error> {
    let mut builder = Builder::new();
    let entry = builder.current_block();
    let [never, test, divide, done] = [(); 4].map(|()| builder.add_block());
    let small = builder.opaque(Ty::I32, &[], Promise::unsigned(0..=9))?;
    let ([x], zero) = (inputs(&mut builder, Ty::I32), builder.constant(0_u32));
    builder.switch(small, &[(10, never)], test)?;
    builder.switch_to(never)?;
    builder.root(&[])?;
    builder.jump(done)?;
    builder.switch_to(test)?;
    let is_zero = builder.op(Op::IEq, &[small, zero])?;
    builder.branch(is_zero, done, divide)?;
    builder.switch_to(divide)?;
    let quotient = builder.op(Op::UDiv, &[x, small])?;
    builder.jump(done)?;
    builder.switch_to(done)?;
    let result = builder.phi(Ty::I32);
    for (from, value) in [(never, small), (test, x), (divide, quotient)] {
        builder.add_incoming(result, from, value)?;
    }
    let program = optimize(builder, &[result], Options::default());

    let blocks = program.blocks();
    assert_eq!(blocks.iter().map(|it| it.block).collect::<Vec<_>>(), [entry, test, divide, done]);
    assert_eq!(blocks[0].exit, Exit::Jump(test));
    assert!(
        matches!(&blocks[2].steps[..], [Step::Compute(it)] if it.form == Form::Plain(Op::UDiv))
    );
    assert_eq!(
        blocks[3].phis[0].incoming,
        [(test, x), (divide, quotient)].map(|(from, it)| (from, Operand::Value(it)))
    );
    Ok(())
}

#[test]
fn values_answer_for_range_wrap_and_bits() -> Result<(), Error> {
    let mut builder = Builder::new();
    let ([word], mask) = (inputs(&mut builder, Ty::I32), builder.constant(0xf0_u32));
    let offset = builder.opaque(Ty::I32, &[], Promise::signed(-4..=3))?;
    let field = builder.op(Op::And, &[word, mask])?;
    let unused = builder.convert(Op::UToF, Ty::F32, field)?;
    builder.root(&[field, offset])?;
    builder.leave()?;
    let analysis = builder.finish()?.analyze()?;
    assert_eq!(analysis.upper_bound(field), Some(0xf0));
    assert_eq!(analysis.signed_range(offset), Some(-4..=3));
    assert!(!analysis.add_may_wrap(field, field) && analysis.add_may_wrap(field, word));
    assert_eq!((analysis.bits_used(word), analysis.bits_used(unused)), (Some(0xf0), Some(0)));
    let range = analysis.float_range(unused).unwrap();
    assert_eq!((range.lo, range.hi, range.maybe_nan, range.integral), (0.0, 240.0, false, true));
    assert_eq!(analysis.upper_bound(unused), None);
    assert_eq!(analysis.upper_bound(Builder::new().constant(1_u32)), None);
    Ok(())
}

/// The first error of `build`, which gets a boolean and a float, or else of finishing.
fn mistake<T>(build: impl FnOnce(&mut Builder, Value, Value) -> Result<T, Error>) -> String {
    let mut builder = Builder::new();
    let ([flag], [x]) = (inputs(&mut builder, Ty::Bool), inputs(&mut builder, Ty::F32));
    build(&mut builder, flag, x).and_then(|_| builder.finish()).unwrap_err().to_string()
}

#[test]
fn a_wrong_instruction_is_refused_with_its_cause() {
    let foreign = Builder::new().constant(true);
    let cases = [
        (mistake(|b, _, x| b.op(Op::FAdd, &[x])), "`fadd` takes 2 operands, not 1"),
        (mistake(|b, _, x| b.op(Op::IAdd, &[x, x])), "`iadd` cannot make f32 from f32, f32"),
        (mistake(|b, _, x| b.op(Op::FToU, &[x])), "`ftou` needs a type: use `convert`"),
        (mistake(|b, _, _| b.root(&[foreign])), "v0 belongs to another function"),
        (mistake(|b, _, x| b.add_incoming(x, b.current_block(), x)), "v1 is not a phi"),
        (mistake(|b, _, _| b.jump(b.current_block())), "control cannot return to the entry"),
        (mistake(|b, _, _| b.leave().and(b.root(&[]))), "it has ended; switch to another block"),
        (mistake(|_, _, _| Ok(())), "it needs a jump, a branch, a switch or a leave"),
        (
            mistake(|b, _, x| b.branch(x, b.current_block(), b.current_block())),
            "v1 is f32, where bool is needed",
        ),
        (
            mistake(|b, _, _| b.opaque(Ty::I8, &[], Promise::unsigned(0..=256))),
            "the promise is empty, or does not fit the type i8",
        ),
    ];
    for (message, expected) in cases {
        assert_eq!(message, format!("block0: {expected}"));
    }
}

#[test]
fn a_wrong_shape_is_refused_with_its_cause() {
    // The entry branches to two blocks, which the case fills.
    let fork = |case: fn(&mut Builder, [satura::host::Block; 2]) -> Result<(), Error>| {
        mistake(|b, flag, _| {
            let blocks = [b.add_block(), b.add_block()];
            b.branch(flag, blocks[0], blocks[1])?;
            b.switch_to(blocks[0])?;
            case(b, blocks)
        })
    };
    let unavailable = fork(|b, [_, join]| {
        let [y] = inputs(b, Ty::F32);
        b.jump(join).and(b.switch_to(join)).and(b.op(Op::FNeg, &[y])).and(b.leave())
    });
    assert_eq!(unavailable, "block2: v2 comes from block1, which not every path here passes");
    let incomplete = fork(|b, [arm, join]| {
        b.jump(join).and(b.switch_to(join))?;
        let (phi, one) = (b.phi(Ty::I32), b.constant(1_u32));
        b.add_incoming(phi, arm, one).and(b.leave())
    });
    assert_eq!(
        incomplete,
        "block2: the phi v2 needs one value for each predecessor: [block0, block1]"
    );
    let tangled =
        fork(|b, [first, second]| b.jump(second).and(b.switch_to(second)).and(b.jump(first)));
    assert!(tangled.ends_with("has more than one entry"), "{tangled}");
    let stranded = mistake(|b, _, _| {
        let island = b.add_block();
        b.leave().and(b.switch_to(island)).and(b.leave())
    });
    assert_eq!(stranded, "block1: no path from the entry leads here");
}

#[test]
fn work_on_per_draw_values_goes_to_the_preamble() {
    let mut builder = Builder::new();
    let [time, speed] =
        [(); 2].map(|()| builder.opaque(Ty::F32, &[], Promise::default().per_draw()).unwrap());
    let [x] = inputs(&mut builder, Ty::F32);
    let wave = builder.op(Op::Sin, &[time]).unwrap();
    let scaled = builder.op(Op::FMul, &[x, wave]).unwrap();
    let result = builder.op(Op::FMul, &[scaled, speed]).unwrap();
    let program = optimize(builder, &[result], Options::default());
    assert_eq!(forms(&program), [Form::Plain(Op::FMul)]);
    assert!(matches!(
        program.preamble(),
        [Step::Opaque(..), Step::Opaque(..), Step::Compute(_), Step::Compute(_)]
    ));
}

#[test]
fn a_pure_value_goes_with_its_operands_once_nothing_reads_it() {
    let mut builder = Builder::new();
    let [x] = inputs(&mut builder, Ty::I32);
    let square = builder.op(Op::IMul, &[x, x]).unwrap();
    let texel = builder.pure(Ty::I32, &[square], Promise::unsigned(0..=9)).unwrap();
    let most = builder.subgroup(Subgroup::Reduce(Op::UMax), texel).unwrap();
    assert!(builder.subgroup(Subgroup::Reduce(Op::ISub), texel).is_err());
    let ten = builder.constant(10_u32);
    let fits = builder.op(Op::ULt, &[most, ten]).unwrap();
    let program = optimize(builder, &[fits], Options::default());
    assert!(matches!(program.blocks()[0].steps[..], [Step::Opaque(..), Step::Root(..)]));
}

#[test]
fn each_permission_counts_by_itself() {
    let fused = |permissions: Permissions| {
        let mut builder = Builder::new();
        builder.set_permissions(permissions);
        let [a, b, c] = inputs(&mut builder, Ty::F32);
        let product = builder.op(Op::FMul, &[a, b]).unwrap();
        let sum = builder.op(Op::FAdd, &[product, c]).unwrap();
        let program = optimize(builder, &[sum], Options::default());
        assert!(instructions(&program).iter().all(|it| it.permissions == permissions));
        forms(&program) == [Form::Plain(Op::Fma)]
    };
    assert!(fused(Permissions::CONTRACT) && fused(Permissions::CONTRACT | Permissions::RELAXED));
    assert!(!fused(Permissions::REASSOCIATE | Permissions::NOT_NAN));
}
