//! `Module`. The library has checked names and rights before it tells the VM.

use std::sync::atomic::Ordering;

use crate::jdk::known::errors;
use crate::jdk::modules;
use crate::native::natives;
use crate::runtime::{Grantee, JResult, Loader, Module, ModuleId, Obj, PackageId, Symbol, Thread};

natives! {
    "java/lang/Module" {
        "defineModule0"
            "(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V|\
             (Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/String;)V" => define;
        "addReads0" "(Ljava/lang/Module;Ljava/lang/Module;)V" => add_reads;
        "addExports0" "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V" => export_to_one;
        "addExportsToAll0" "(Ljava/lang/Module;Ljava/lang/String;)V" =>
            |thread: &mut Thread, from: Obj, package: Obj| export(thread, from, package, Grantee::All);
        "addExportsToAllUnnamed0" "(Ljava/lang/Module;Ljava/lang/String;)V" =>
            |thread: &mut Thread, from: Obj, package: Obj| export(thread, from, package, Grantee::AllUnnamed);
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" "(Ljava/lang/Module;)V" =>
            |_: &mut Thread, module: Obj| _ = modules::define_unnamed(Loader::boot(), module);
    }
}

fn defined(thread: &mut Thread, module: Obj) -> JResult<ModuleId> {
    modules::of(thread, module).ok_or_else(|| thread.throw(&errors::ILLEGAL_ARGUMENT, "the module is not defined"))
}

fn define(
    thread: &mut Thread,
    object: Obj,
    is_open: bool,
    version: Option<Obj>,
    location: Option<Obj>,
    names: Obj,
) -> JResult<()> {
    let loader = modules::loader_of(thread, object);
    let symbol = |string: Obj| Symbol::intern(string.to_modified_utf8(thread));
    let [name, version, location] = [modules::NAME.get(thread, object), version, location].map(|it| it.map(symbol));
    let module = loader.arena.allocate(Module { name, version, location, is_open, ..Module::new(loader, object) });
    let names = (0..names.length()).filter_map(|index| names.element(thread, index));
    let packages: Vec<PackageId> = names.map(|name| loader.package(name.to_internal_name(thread))).collect();
    let is_taken = |package: &&PackageId| {
        package.named_module.get().is_some() || !loader.is_boot() && package.has_classes.load(Ordering::Relaxed)
    };
    if let Some(package) = packages.iter().find(is_taken) {
        let (name, owner) = (package.name.to_string().replace('/', "."), package.named_module.get());
        let owner = owner.map_or("the unnamed module".into(), |owner| owner.to_string());
        let message = format!("Package {name} for {module} is already in {owner}, defined to the class loader");
        return Err(thread.throw(&errors::ILLEGAL_STATE, message));
    }
    packages.iter().for_each(|package| package.named_module.set(Some(module)));
    modules::publish(module, object);
    Ok(())
}

fn add_reads(thread: &mut Thread, from: Obj, to: Option<Obj>) -> JResult<()> {
    let to = to.map(|to| defined(thread, to)).transpose()?;
    defined(thread, from).map(|from| from.add_reads(to.map_or(Grantee::AllUnnamed, Grantee::One)))
}

fn export_to_one(thread: &mut Thread, from: Obj, package: Obj, to: Obj) -> JResult<()> {
    let to = defined(thread, to)?;
    export(thread, from, package, Grantee::One(to))
}

fn export(thread: &mut Thread, from: Obj, package: Obj, to: Grantee) -> JResult<()> {
    let from = defined(thread, from)?;
    from.add_export(from.loader.package(package.to_internal_name(thread)), to);
    Ok(())
}
