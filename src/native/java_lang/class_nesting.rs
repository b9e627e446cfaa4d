//! `java.lang.Class`: the classes that enclose one, that it encloses, that share its nest, or that may extend it.

use crate::classfile::{CpIndex, InnerClass};
use crate::jdk::known::{OBJECT, errors};
use crate::jdk::reflection::{class_array, load, own_nesting};
use crate::native::natives;
use crate::runtime::access::nest_host;
use crate::runtime::{ClassId, JResult, Obj, Thread, strings};

natives! {
    "java/lang/Class" {
        "getDeclaringClass0" "()Ljava/lang/Class;" => declaring_class;
        "getDeclaredClasses0" "()[Ljava/lang/Class;" => declared_classes;
        "getSimpleBinaryName0" "()Ljava/lang/String;" => simple_name;
        "getEnclosingMethod0" "()[Ljava/lang/Object;" => enclosing_method;
        "getNestHost0" "()Ljava/lang/Class;" => nest_host;
        "getNestMembers0" "()[Ljava/lang/Class;" => nest_members;
        "getPermittedSubclasses0" "()[Ljava/lang/Class;" => permitted_subclasses;
    }
}

fn names(owner: ClassId, index: CpIndex, class: ClassId) -> bool {
    owner.pool().class_name(index) == Some(class.name.bytes())
}

fn declaring_class(thread: &mut Thread, this: ClassId) -> JResult<Option<ClassId>> {
    let Some(outer) = own_nesting(this).and_then(|entry| entry.outer).filter(|_| !this.is_hidden) else {
        return Ok(None);
    };
    let outer = load(thread, this, outer)?;
    if !member_classes(outer).any(|entry| names(outer, entry.inner, this)) {
        let message = format!("{outer} and {this} disagree on InnerClasses attribute");
        return Err(thread.throw(&errors::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    Ok(Some(outer))
}

fn member_classes(class: ClassId) -> impl Iterator<Item = InnerClass> {
    let entries = class.attributes().inner_classes(class.pool());
    entries.filter(move |entry| entry.outer.is_some_and(|outer| names(class, outer, class)))
}

fn declared_classes(thread: &mut Thread, this: ClassId) -> JResult<Obj> {
    let members: Vec<_> = member_classes(this).collect();
    class_array(thread, members, |thread, entry| load(thread, this, entry.inner))
}

fn simple_name(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    let name = own_nesting(this).and_then(|entry| this.pool().utf8(entry.name?));
    name.map(|name| strings::intern_modified_utf8(thread, name)).transpose()
}

/// The enclosing class, then the name and descriptor of the enclosing method if there is one.
fn enclosing_method(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    let Some(enclosing) = this.attributes().enclosing_method(this.pool()) else { return Ok(None) };
    let object = OBJECT.load(thread)?;
    let answer = thread.new_array_of(object, 3)?;
    answer.set_element(0, load(thread, this, enclosing.class)?);
    if let Some((name, descriptor)) = enclosing.method.and_then(|method| this.pool().name_and_type(method)) {
        answer.set_element(1, strings::intern_modified_utf8(thread, name)?);
        answer.set_element(2, strings::from_modified_utf8(thread, descriptor)?);
    }
    Ok(Some(answer))
}

/// The classes of these constants, less those that cannot be loaded.
fn loadable(thread: &mut Thread, owner: ClassId, indices: impl Iterator<Item = CpIndex>) -> JResult<Vec<ClassId>> {
    let mut classes = Vec::new();
    for index in indices {
        match load(thread, owner, index) {
            Ok(class) => classes.push(class),
            Err(thrown) => drop(thread.catch(thrown, &errors::LINKAGE)?),
        }
    }
    Ok(classes)
}

fn nest_members(thread: &mut Thread, this: ClassId) -> JResult<Obj> {
    let host = nest_host(thread, this);
    let mut members = loadable(thread, host, host.attributes().nest_members(host.pool()))?;
    members.retain(|&member| nest_host(thread, member) == host);
    members.insert(0, host);
    class_array(thread, members, |_, member| Ok(member))
}

fn permitted_subclasses(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    let Some(permitted) = this.attributes().permitted_subclasses(this.pool()) else { return Ok(None) };
    let subclasses = loadable(thread, this, permitted)?;
    class_array(thread, subclasses, |_, subclass| Ok(subclass)).map(Some)
}
