//! A list that the hub gives in pages, each naming the next in its `Link` header.

use super::{Body, Http, Hub, HubError, resolve};

const MAX_PAGES: usize = 200;
const MAX_PAGE_BYTES: usize = 8 << 20;

pub struct Pages {
    url: Option<String>,
    count: usize,
}

impl Pages {
    pub fn starting_at(url: String) -> Self {
        Self {
            url: Some(url),
            count: 0,
        }
    }

    pub async fn next(&mut self, http: &impl Http, hub: &Hub) -> Result<Option<Vec<u8>>, HubError> {
        let Some(url) = self.url.take() else {
            return Ok(None);
        };
        self.count += 1;
        if self.count > MAX_PAGES {
            return Err(HubError::BadReply("the list has over 200 pages"));
        }
        let (reply, mut body) = hub.get(http, &url, None).await?;
        if reply.status != 200 {
            return Err(hub.refusal(&url, &reply));
        }
        let mut page = Vec::new();
        while let Some(bytes) = body.next_bytes().await? {
            page.extend(bytes);
            if page.len() > MAX_PAGE_BYTES {
                return Err(HubError::BadReply("a page of the list is over 8 MiB"));
            }
        }
        if let Some(next) = next_page(&reply.link) {
            self.url = Some(resolve(&url, next)?);
        }
        Ok(Some(page))
    }
}

fn next_page(link: &str) -> Option<&str> {
    let mut links = link.split('<').filter_map(|entry| entry.split_once('>'));
    let (url, _) = links.find(|(_, relation)| relation.contains("next"))?;
    Some(url)
}
