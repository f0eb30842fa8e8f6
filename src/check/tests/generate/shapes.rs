//! The expressions that the generator builds with: plain operations, and shapes that rules match.
//!
//! Every part has the type of the whole, except that a comparison gives booleans and
//! `(via TYPE E)` converts `E` from a type: `int`, `float`, `narrow`, `wide` or `same`, the
//! outermost. A letter stands for one value throughout its shape: `x y z w` any, `b` a boolean,
//! `c d` constants, `k j` constants below the width, `m` a low mask, `p` a power of two. `top` is
//! the width less one. The operands of `(sorted OP ..)` end in two constants, in ascending order.

pub const INTEGERS: &str = "
(IAdd x y) (ISub x y) (IMul x y) (IAdd x c) (IMul x c) (ISub c x) (SNegate x) (Not x) (IMul x p)
(BitwiseAnd x y) (BitwiseOr x y) (BitwiseXor x y) (BitwiseAnd x m) (BitwiseAnd x c) (BitwiseOr x c)
(BitwiseXor x c) (SAbs x) (SSign x) (UMin x y) (UMax x y) (SMin x y) (SMax x y) (Select b x y)
(UMin x c) (UMax x c) (SMin x c) (SMax x c) (sorted UClamp x) (sorted SClamp x) (UClamp x y z)
(ShiftLeftLogical x k) (ShiftRightLogical x k) (ShiftRightArithmetic x k) (ShiftLeftLogical 1 k)
(ShiftLeftLogical x (BitwiseAnd y top)) (ShiftRightLogical x (BitwiseAnd y top))
(ShiftRightArithmetic x (UMin y top)) (ShiftRightLogical x (BitwiseAnd y m))
(Select (ULessThanEqual y top) (ShiftLeftLogical x y) 0)
(UDiv x (BitwiseOr y 1)) (UMod x (UMax y 1)) (UDiv x p) (UMod x p) (UDiv x (UMax c 1)) (UMod x (UMax c 1))
(SDiv x (SMax y 1)) (SDiv x p) (SDiv x (SMax c 1)) (SRem (BitwiseAnd x m) (SMax y 1)) (SMod x p) (SRem x p)
(SMod (SMax x 0) (SMax c 1)) (UDiv (BitwiseAnd x m) (UMax c 1)) (UDiv x y)
(ISub x (IMul y (UDiv x (BitwiseOr y 1)))) (ISub x (IMul (UDiv x (UMax y 1)) (UMax y 1)))
(ISub x (IMul p (SDiv x p))) (UDiv (IMul x p) p) (UDiv (UDiv x p) (UMax c 1))
(via int x) (via narrow x) (via wide x) (via float x) (via narrow (via same x)) (via wide (via same x))
(via narrow (via same (BitwiseAnd x m))) (via wide (IAdd (via same x) (via same y)))
(via wide (IMul (via narrow x) (via narrow y))) (via wide (ShiftRightLogical (IMul (via same x) c) k))
(via wide (UDiv (via same x) (UMax (via same y) 1))) (via wide (SMin (via same x) c))
(via float (via same (BitwiseAnd x m))) (via float (Floor x)) (via float (via narrow x))
(ShiftRightLogical (ShiftLeftLogical x k) j) (ShiftRightArithmetic (ShiftLeftLogical x k) j)
(ShiftRightArithmetic (ShiftLeftLogical x k) k) (ShiftLeftLogical (ShiftRightLogical x k) k)
(ShiftLeftLogical (ShiftLeftLogical x k) j) (ShiftRightArithmetic (ShiftRightArithmetic x k) j)
(BitwiseAnd (ShiftRightLogical x k) m) (BitwiseAnd (ShiftRightArithmetic x k) m)
(ShiftRightLogical (BitwiseAnd x c) k) (ShiftLeftLogical (BitwiseAnd x m) k)
(BitwiseAnd (ShiftRightLogical x (BitwiseAnd y top)) m)
(BitwiseAnd x (ISub (ShiftLeftLogical 1 (BitwiseAnd y top)) 1))
(BitwiseOr (BitwiseAnd x c) (BitwiseAnd y (Not c))) (BitwiseOr (BitwiseAnd x z) (BitwiseAnd y (Not z)))
(BitwiseXor x (BitwiseAnd (BitwiseXor x y) z)) (BitwiseOr (ShiftLeftLogical x k) (BitwiseAnd y m))
(BitwiseOr (BitwiseAnd x (Not (ShiftLeftLogical m k))) (ShiftLeftLogical (BitwiseAnd y m) k))
(IAdd (ShiftLeftLogical x k) (BitwiseAnd y m)) (IAdd (IMul x c) (IMul y c)) (IMul (IAdd x c) d)
(IAdd (IAdd x c) (IAdd y d)) (ISub (IAdd x y) y) (IAdd (IMul x y) (IMul x z)) (BitwiseXor x x)
(IMul (BitwiseAnd x m) (BitwiseAnd y m)) (IAdd (IAdd x y) (IAdd z w))
(UMin (UMax x c) d) (SMax (SMin x c) d) (SMin (UMax x c) d) (UMin (UMin x y) (UMin z c))
(SMax (SMax x y) (SMax x z)) (UMax (UMin x y) x) (SMax x (SNegate x)) (ISub (UMax x y) (UMin x y))
(Select (ULessThan x y) x y) (Select (SGreaterThan x c) c x) (Select (SLessThan x 0) (SNegate x) x)
(Select (IEqual x c) d x) (Select b 1 0) (Select b c d) (IMul x (Select b 1 0)) (IAdd (Select b c d) c)
(Select b (IAdd x y) x) (Select (ULessThan (IAdd x y) x) -1 (IAdd x y))
";

/// For 32 bits only. The offset and count of a bitfield are scalars.
pub const WORDS: &str = "
(BitCount x) (BitReverse x) (FindILsb x) (FindUMsb x) (FindSMsb x) (FindUMsb (BitwiseOr x 1))
(BitFieldUExtract x k (UMin j (ISub 32 k))) (BitFieldSExtract x k (UMin j (ISub 32 k)))
(BitFieldUExtract x (BitwiseAnd y 15) (UMin z 17)) (BitFieldSExtract x (BitwiseAnd y 24) 8)
(BitFieldInsert x y k (UMin j (ISub 32 k))) (BitFieldInsert x y (BitwiseAnd z 7) (UMin w 25))
(BitFieldUExtract (BitFieldUExtract x 4 16) k j) (BitFieldUExtract x 0 32) (BitFieldSExtract x k 0)
(BitFieldUExtract (BitFieldInsert x y 8 8) k j) (BitwiseAnd (ShiftRightLogical x 8) 255)
(BitwiseAnd (ShiftRightLogical x 16) 65535) (ShiftRightLogical x 24)
";

pub const FLOATS: &str = "
(FAdd x y) (FSub x y) (FMul x y) (FDiv x y) (FAdd x c) (FMul x c) (FDiv x c) (FDiv c x) (FSub c x)
(FNegate x) (FAbs x) (FSign x) (Floor x) (Ceil x) (Trunc x) (RoundEven x) (Fract x) (Fma x y z)
(FMin x y) (FMax x y) (NMin x y) (NMax x y) (FMin x c) (FMax x c) (NMin x c) (NMax x c) (FMax x 0)
(FClamp x 0 1) (NClamp x 0 1) (sorted FClamp x) (sorted NClamp x) (FClamp x y z) (Select b x y)
(FMix x y z) (FMix x y c) (FMix c d x) (FMix x y (FClamp z 0 1)) (FMix x y (Step c z)) (Step x y)
(SmoothStep 0 1 x) (SmoothStep x y z) (FMod x c) (FRem x y) (Sqrt x) (Sqrt (FAbs x)) (InverseSqrt (FAbs x))
(via int x) (via int (BitwiseAnd x m)) (via float x) (via narrow (via same x)) (via wide (via same x))
(via wide (FAdd (via same x) (via same y))) (via wide (FMin (via same x) c)) (via int (via same x))
(Floor (via int x)) (Fract (Floor x)) (Trunc (FMul (Ceil x) (Floor y))) (FAbs (via int (UMin x c)))
(FMin (FMax x 0) 1) (FMax (FMin x 1) 0) (NMin (NMax x 0) 1) (NMax (NMin x 1) 0) (FMin (FMax x c) d)
(FClamp (FClamp x 0 1) 0 1) (FClamp (FMul (FClamp x 0 1) (FClamp y 0 1)) 0 1) (FMin (FClamp x 0 1) c)
(FClamp (FAdd (FAbs x) c) 0 1) (FClamp (Fract x) 0 1) (FMax (FMul x x) 0) (FAbs (FMul x x))
(FMax (FMax x y) (FMax z c)) (NMin (NMin x y) (NMin x z)) (FMax x (FNegate x)) (FMul (FSign x) (FAbs x))
(FNegate (FSub x y)) (FMul (FNegate x) (FNegate y)) (FAdd x 0) (FMul x 1) (FMul x 0) (FSub x x) (FSub 0 x)
(FAdd (FMul x y) z) (FAdd (FMul x y) (FMul x z)) (FMul (FAdd x c) d) (FMul (FMul x c) (FMul y d))
(FAdd (FAdd x c) (FAdd y d)) (FDiv (FDiv x y) z) (FAdd (FDiv x z) (FDiv y z)) (FDiv 1 (Sqrt (FAbs x)))
(FAdd (FMul x (FSub 1 z)) (FMul y z)) (FAdd (FMul (FMul x x) c) (FAdd (FMul x d) y)) (FSub x (Floor x))
(FMul x (Step y z)) (FMul x (Select b 1 0)) (Select (FOrdLessThan x y) x y) (Select (IsNan x) 0 x)
(Select (FUnordGreaterThan x c) c x) (Select (FOrdLessThan x 0) (FNegate x) x) (Select (FOrdEqual x 0) 0 x)
(Sqrt (FAdd (FMul x x) (FMul y y))) (FMul (Sqrt (FAbs x)) (Sqrt (FAbs y))) (Normalize x) (Reflect x y)
(FaceForward x y z)
";

/// For 16 and 32 bits only.
pub const TRANSCENDENTAL: &str = "
(Sin x) (Cos x) (Sin (FMul x c)) (Tan x) (Atan x) (Atan2 x y) (Asin (FClamp x -1 1)) (Acos x) (Tanh x)
(Exp x) (Exp2 x) (Exp (FMul x c)) (Log (FAbs x)) (Log2 x) (FMul (Log (FAbs x)) c) (FMul (Exp x) (Exp y))
(Pow (FAbs x) y) (Pow (FMax x 0) 2) (Pow (FAbs x) c) (Pow 2 x) (Exp2 (Log2 (FAbs x))) (Radians x) (Degrees x)
(FDiv 1 (FAdd 1 (Exp (FNegate x)))) (FClamp (Sin x) -1 1) (FMax (Exp2 x) 0) (Sinh x) (Cosh x)
";

/// These and the next give booleans, from operands of another type.
pub const INTEGER_TESTS: &str = "
(IEqual x y) (INotEqual x y) (ULessThan x y) (SLessThan x y) (UGreaterThanEqual x y) (SLessThanEqual x y)
(IEqual x c) (INotEqual x 0) (ULessThan x c) (UGreaterThan x c) (ULessThanEqual x c) (SLessThan x 0)
(SGreaterThan x c) (SGreaterThanEqual x c) (ULessThan (IAdd x c) x) (ULessThan (IAdd x c) d)
(IEqual (BitwiseAnd x p) 0) (IEqual (BitwiseAnd x c) c) (ULessThan (BitwiseAnd x m) c) (IEqual (ISub x y) 0)
(SLessThan (ISub x y) 0) (ULessThan (ShiftRightLogical x k) c) (ULessThan (UMin x y) c) (SLessThan (SAbs x) 0)
(LogicalAnd (SGreaterThanEqual x c) (SLessThan x d)) (LogicalOr (IEqual x 0) (IEqual y 0))
(ULessThan (via narrow x) c) (SLessThan (via narrow x) (via narrow y)) (INotEqual (Select b c d) 0)
(LogicalNot b) (LogicalAnd b (ULessThan x y)) (LogicalOr b (IEqual x c)) (LogicalEqual b (SLessThan x y))
(LogicalNotEqual b (IEqual x y))
";

pub const FLOAT_TESTS: &str = "
(FOrdLessThan x y) (FOrdGreaterThanEqual x y) (FOrdEqual x y) (FUnordNotEqual x y) (FOrdNotEqual x c)
(FUnordLessThan x c) (FUnordEqual x c) (FUnordGreaterThanEqual x y) (FUnordLessThanEqual x c) (IsNan x) (IsInf x)
(FOrdLessThan x c) (FOrdGreaterThan x 0) (FOrdLessThanEqual x 1) (FOrdGreaterThanEqual x 0) (FUnordNotEqual x x)
(LogicalNot (FOrdLessThan x y)) (FOrdLessThan (FSub x y) 0) (FOrdLessThan (FAbs x) 0) (FOrdEqual (FAbs x) 0)
(FOrdLessThan (FNegate x) c) (FOrdLessThan (FMin x y) c) (FOrdGreaterThan (FClamp x 0 1) c)
(FOrdLessThan (via int x) c) (FOrdGreaterThanEqual (FMul x x) 0) (FOrdEqual (Step x y) 1)
(LogicalAnd (FOrdLessThan x c) (FOrdLessThan y c)) (LogicalOr b (FOrdGreaterThan x y))
";
