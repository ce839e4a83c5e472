//! One view type for every element. Leptos's `view!` makes a type for each, with its own code to build and update
//! it, and this page has hundreds. Text only ever enters the document as text.

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use leptos::prelude::{Mountable, Render, document};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event};

const SVG: &str = "http://www.w3.org/2000/svg";
const SVG_TAGS: [&str; 6] = ["svg", "rect", "line", "polyline", "circle", "text"];
/// What the user can change is a property; the attribute only gives its first value.
const PROPERTIES: [&str; 2] = ["value", "checked"];

const UNCHANGED: &str = "unchanged";

type Handler = Rc<Box<dyn Fn(Event)>>;

/// An element, or with no tag a text. The default is an empty text, which holds the place of something absent.
#[derive(Default)]
pub struct Node(Option<Box<Parts>>);

/// Boxed, as a node is moved at every step of building it.
#[derive(Default)]
struct Parts {
    tag: &'static str,
    text: String,
    attributes: Vec<(&'static str, String)>,
    handler: Option<(&'static str, Handler)>,
    children: Vec<Node>,
}

/// `el("p.hint")` is a `<p class="hint">`.
pub fn el(selector: &'static str) -> Node {
    let (tag, classes) = selector.split_once('.').unwrap_or((selector, ""));
    let node = Node(Some(Box::new(Parts {
        tag,
        ..Parts::default()
    })));
    node.attr_if(!classes.is_empty(), "class", &classes.replace('.', " "))
}

pub fn text(text: &str) -> Node {
    Node(Some(Box::new(Parts {
        text: text.into(),
        ..Parts::default()
    })))
}

/// Leaves what is shown as it is.
pub fn unchanged() -> Node {
    el(UNCHANGED)
}

impl Node {
    fn parts(&mut self) -> &mut Parts {
        self.0.get_or_insert_default()
    }

    #[inline(never)]
    pub fn attr(mut self, name: &'static str, value: &str) -> Self {
        self.parts().attributes.retain(|(other, _)| *other != name);
        self.parts().attributes.push((name, value.into()));
        self
    }

    pub fn attr_if(self, is_set: bool, name: &'static str, value: &str) -> Self {
        if is_set { self.attr(name, value) } else { self }
    }

    pub fn checked(self, is_checked: bool) -> Self {
        self.attr("checked", if is_checked { "true" } else { "" })
    }

    #[inline(never)]
    pub fn child(mut self, child: Node) -> Self {
        self.parts().children.push(child);
        self
    }

    #[inline(never)]
    pub fn maybe(self, child: Option<Node>) -> Self {
        self.child(child.unwrap_or_default())
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Node>) -> Self {
        for child in children {
            self = self.child(child);
        }
        self
    }

    #[inline(never)]
    pub fn text(self, content: &str) -> Self {
        self.child(text(content))
    }

    pub fn on(self, event: &'static str, handler: impl Fn(Event) + 'static) -> Self {
        self.with_handler(event, Box::new(handler))
    }

    #[inline(never)]
    fn with_handler(mut self, event: &'static str, handler: Box<dyn Fn(Event)>) -> Self {
        self.parts().handler = Some((event, Rc::new(handler)));
        self
    }
}

struct Listener {
    event: &'static str,
    handler: Rc<RefCell<Handler>>,
    _closure: Closure<dyn Fn(Event)>,
}

/// A node in the document, with what it was last given.
pub struct Shown {
    node: web_sys::Node,
    tag: &'static str,
    text: String,
    attributes: Vec<(&'static str, String)>,
    listener: Option<Listener>,
    children: Vec<Shown>,
}

fn listen(node: &web_sys::Node, (event, handler): (&'static str, Handler)) -> Listener {
    let handler = Rc::new(RefCell::new(handler));
    let current = Rc::clone(&handler);
    let closure = Closure::<dyn Fn(Event)>::new(move |event| {
        let handle = Rc::clone(&current.borrow());
        handle(event);
    });
    node.add_event_listener_with_callback(event, closure.as_ref().unchecked_ref())
        .ok();
    Listener {
        event,
        handler,
        _closure: closure,
    }
}

impl Render for Node {
    type State = Shown;

    fn build(mut self) -> Shown {
        let Parts { tag, handler, .. } = self.parts();
        let node: web_sys::Node = match *tag {
            "" => document().create_text_node("").into(),
            tag if SVG_TAGS.contains(&tag) => document()
                .create_element_ns(Some(SVG), tag)
                .unwrap_throw()
                .into(),
            tag => document().create_element(tag).unwrap_throw().into(),
        };
        let listener = handler.clone().map(|handler| listen(&node, handler));
        let mut shown = Shown {
            node,
            tag,
            text: String::new(),
            attributes: Vec::new(),
            listener,
            children: Vec::new(),
        };
        self.rebuild(&mut shown);
        shown
    }

    /// Changes only what differs, so that focus, selection and open folds stay.
    fn rebuild(mut self, shown: &mut Shown) {
        let Parts {
            tag,
            text,
            attributes,
            handler,
            children,
        } = self.parts();
        if *tag == UNCHANGED {
            return;
        }
        if *tag != shown.tag
            || handler.as_ref().map(|it| it.0) != shown.listener.as_ref().map(|it| it.event)
        {
            let mut fresh = self.build();
            shown.insert_before_this(&mut fresh);
            return std::mem::replace(shown, fresh).unmount();
        }
        if *text != shown.text {
            shown.node.set_node_value(Some(text));
            shown.text = take(text);
        }
        if let (Some((_, handler)), Some(listener)) = (handler.take(), &shown.listener) {
            listener.handler.replace(handler);
        }
        shown.update_children(take(children));
        shown.update_attributes(take(attributes));
    }
}

impl Shown {
    fn update_children(&mut self, children: Vec<Node>) {
        let count = children.len();
        for (index, child) in children.into_iter().enumerate() {
            match self.children.get_mut(index) {
                Some(shown) => child.rebuild(shown),
                None => {
                    self.children.push(child.build());
                    self.children[index].mount(self.node.unchecked_ref(), None);
                }
            }
        }
        self.children
            .drain(count..)
            .for_each(|mut gone| gone.unmount());
    }

    fn update_attributes(&mut self, attributes: Vec<(&'static str, String)>) {
        let element: &Element = self.node.unchecked_ref();
        for (name, _) in self
            .attributes
            .iter()
            .filter(|(name, _)| attributes.iter().all(|(other, _)| other != name))
        {
            element.remove_attribute(name).ok();
        }
        for attribute @ (name, value) in &attributes {
            if PROPERTIES.contains(name) {
                let (key, value) = (JsValue::from_str(name), JsValue::from_str(value));
                if js_sys::Reflect::get(element, &key).is_ok_and(|current| current != value) {
                    js_sys::Reflect::set(element, &key, &value).ok();
                }
            } else if !self.attributes.contains(attribute) {
                element.set_attribute(name, value).ok();
            }
        }
        self.attributes = attributes;
    }
}

impl Mountable for Shown {
    fn unmount(&mut self) {
        self.node
            .parent_node()
            .map(|parent| parent.remove_child(&self.node));
    }

    fn mount(&mut self, parent: &Element, marker: Option<&web_sys::Node>) {
        parent.insert_before(&self.node, marker).ok();
    }

    fn insert_before_this(&self, other: &mut dyn Mountable) -> bool {
        self.node
            .parent_element()
            .map(|parent| other.mount(&parent, Some(&self.node)))
            .is_some()
    }

    fn elements(&self) -> Vec<Element> {
        self.node.dyn_ref().cloned().into_iter().collect()
    }
}
