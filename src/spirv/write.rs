//! A [`Module`] to words.

use rspirv::spirv::MAGIC_NUMBER;

use super::{Inst, Module, Op};

impl Module {
    pub fn write(&self) -> Vec<u32> {
        let mut words = vec![MAGIC_NUMBER, self.version, self.generator, self.bound, 0];
        let mut put = |inst: &Inst| {
            let start = words.len();
            words.push(inst.foreign_opcode.map_or(inst.op as u32, u32::from));
            words.extend([inst.ty, inst.id].into_iter().filter(|&id| id != 0));
            words.extend(inst.words_from(0));
            words[start] |= ((words.len() - start) as u32) << 16;
        };
        self.preamble.iter().chain(&self.annotations).chain(&self.globals).for_each(&mut put);
        for function in &self.functions {
            function.header.iter().for_each(&mut put);
            for block in &function.blocks {
                put(&Inst::new(Op::Label, 0, block.label, []));
                block.all_insts().for_each(&mut put);
            }
            put(&Inst::new(Op::FunctionEnd, 0, 0, []));
            function.trailer.iter().for_each(&mut put);
        }
        words
    }
}
