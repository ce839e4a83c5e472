//! The models and projectors that the page holds.

use std::sync::Arc;

use headroom::Model;
use headroom::hub::RepositoryFile;
use headroom::link::{File, Key, Settings};
use headroom::model::Projector;

pub enum Content {
    Model(Box<Model>),
    Projector(Projector),
}

pub struct Item {
    pub path: String,
    pub content: Content,
    pub origin: Option<RepositoryFile>,
    /// Its lines in a link.
    pub link_text: String,
}

impl Item {
    pub fn new(file: File) -> Result<Arc<Self>, String> {
        let link_text = file.write();
        let File {
            path,
            header,
            origin,
        } = file;
        let content = match Projector::is_one(&header) {
            true => Projector::new(&path, header).map(Content::Projector),
            false => Model::new(&path, header).map(|model| Content::Model(Box::new(model))),
        };
        Ok(Arc::new(Self {
            content: content.map_err(|error| format!("{path}: {error}"))?,
            path,
            origin,
            link_text,
        }))
    }

    pub fn model(&self) -> Option<&Model> {
        if let Content::Model(model) = &self.content {
            Some(model)
        } else {
            None
        }
    }

    pub fn projector(&self) -> Option<&Projector> {
        if let Content::Projector(projector) = &self.content {
            Some(projector)
        } else {
            None
        }
    }
}

/// Settings name an item by its index here, so items are only ever added.
#[derive(Clone, Default)]
pub struct Shelf {
    pub items: Vec<Arc<Item>>,
    /// It changes when the shelf is cleared.
    pub edition: u32,
}

/// Which of the shelf's files run together, and the folder that they are in.
#[derive(Clone, Default, PartialEq)]
pub struct Selection {
    pub model: Option<usize>,
    pub projector: Option<usize>,
    pub draft: Option<usize>,
    pub folder: String,
}

impl Selection {
    pub fn of(settings: &Settings) -> Self {
        let index = |key| settings.get(key).parse().ok();
        let folder = settings.get(Key::Folder).trim().trim_matches('"').into();
        Self {
            model: index(Key::Model),
            projector: index(Key::Projector),
            draft: index(Key::Draft),
            folder,
        }
    }

    fn in_folder(&self, path: &str) -> String {
        let separator = if self.folder.contains('\\') {
            "\\"
        } else {
            "/"
        };
        match self.folder.as_str() {
            "" => path.into(),
            folder => format!("{}{separator}{path}", folder.trim_end_matches(separator)),
        }
    }
}

impl Shelf {
    pub fn replace(&mut self, items: Vec<Arc<Item>>) {
        *self = Self {
            items,
            edition: self.edition + 1,
        };
    }

    pub fn models(&self) -> impl Iterator<Item = (usize, &Model)> {
        self.items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index, item.model()?)))
    }

    /// The chosen model's index, or the first one's.
    pub fn chosen(&self, selection: &Selection) -> Option<usize> {
        self.models()
            .find(|(index, _)| Some(*index) == selection.model)
            .or(self.models().next())
            .map(|(index, _)| index)
    }

    /// A model with its companions, at their paths in the user's folder.
    pub fn assemble(&self, index: usize, selection: &Selection) -> Option<Model> {
        let placed = |index: usize| {
            let mut model = self.items.get(index)?.model()?.clone();
            model.path = selection.in_folder(&model.path);
            Some(model)
        };
        let mut model = placed(index)?;
        model.draft = selection
            .draft
            .filter(|draft| *draft != index)
            .and_then(placed)
            .map(Box::new);
        let projector = selection
            .projector
            .and_then(|index| self.items.get(index)?.projector());
        model.projector = projector.map(|found| Projector {
            path: selection.in_folder(&found.path),
            ..found.clone()
        });
        Some(model)
    }

    pub fn origin(&self, index: Option<usize>) -> Option<&RepositoryFile> {
        self.items.get(index?)?.origin.as_ref()
    }
}
