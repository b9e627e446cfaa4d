//! Overriding, as a class's vtable records it. Interface methods have no slots; see `select`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ClassId, JResult, Method, MethodId, PackageId, Symbol, Thread};
use crate::classfile::AccessFlags;
use crate::jdk::known::errors;

/// The vtable of a class that is being defined: the inherited one, and the slots that its own methods take.
pub struct Plan {
    inherited: &'static [MethodId],
    /// Each taken slot, with the index of the method that takes it.
    taken: Vec<(u32, usize)>,
    /// Each method's own slot.
    pub indices: Vec<u32>,
    pub len: u32,
}

pub struct Declaration {
    pub name: Symbol,
    pub descriptor: Symbol,
    pub flags: AccessFlags,
}

fn is_package_private(flags: AccessFlags) -> bool {
    !flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE)
}

/// Whether a method in `package` overrides what is in `slot`, directly or through a method that is overridden there.
fn overrides(package: PackageId, superclass: ClassId, slot: usize) -> bool {
    let mut holders = superclass.ancestry().map_while(|class| class.vtable().get(slot));
    holders.any(|method| !is_package_private(method.flags) || method.class.package == package)
}

impl Plan {
    pub fn new(
        thread: &mut Thread,
        class_name: Symbol,
        package: PackageId,
        superclass: Option<ClassId>,
        methods: &[Declaration],
    ) -> JResult<Self> {
        let inherited = superclass.map_or(&[][..], |class| class.vtable());
        let is_virtual = |method: &Declaration| {
            !method.flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE) && !method.name.is("<init>")
        };
        let own: FxHashMap<(Symbol, Symbol), usize> = (methods.iter().enumerate())
            .filter(|(_, method)| is_virtual(method))
            .map(|(index, method)| ((method.name, method.descriptor), index))
            .collect();
        let indices = vec![Method::NOT_VIRTUAL; methods.len()];
        let mut plan = Self { inherited, taken: Vec::new(), indices, len: inherited.len() as u32 };
        for (slot, overridden) in inherited.iter().enumerate() {
            let Some(&index) = own.get(&(overridden.name, overridden.descriptor)) else { continue };
            if !superclass.is_some_and(|superclass| overrides(package, superclass, slot)) {
                continue;
            }
            if overridden.flags.contains(AccessFlags::FINAL) {
                let class_name = class_name.to_string().replace('/', ".");
                let message = format!("class {class_name} overrides final method {overridden}");
                return Err(thread.throw(errors::final_overridden(), message));
            }
            plan.taken.push((slot as u32, index));
            plan.indices[index] = slot as u32;
        }
        for (index, method) in methods.iter().enumerate() {
            if is_virtual(method) && plan.indices[index] == Method::NOT_VIRTUAL {
                plan.taken.push((plan.len, index));
                plan.indices[index] = plan.len;
                plan.len += 1;
            }
        }
        Ok(plan)
    }

    /// The plan of an interface or array class, which adds nothing to `Object`'s vtable.
    pub fn inherit(superclass: Option<ClassId>, method_count: usize) -> Self {
        let inherited = superclass.map_or(&[][..], |class| class.vtable());
        let indices = vec![Method::NOT_VIRTUAL; method_count];
        Self { inherited, taken: Vec::new(), indices, len: inherited.len() as u32 }
    }

    pub fn vtable(&self, method: impl Fn(usize) -> MethodId) -> Vec<MethodId> {
        let mut vtable = self.inherited.to_vec();
        for &(slot, index) in &self.taken {
            match vtable.get_mut(slot as usize) {
                Some(entry) => *entry = method(index),
                None => vtable.push(method(index)),
            }
        }
        vtable
    }

    pub fn overridden(&self) -> SmallVec<[MethodId; 16]> {
        self.taken.iter().filter_map(|&(slot, _)| self.inherited.get(slot as usize).copied()).collect()
    }
}
