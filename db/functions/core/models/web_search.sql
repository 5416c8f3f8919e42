create or replace view kj.web_search as
select s.searxng_url, b.name as backend, s.search_model as model
from kernel.setting s left join kernel.backend b on b.id = s.search_backend_id
where num_nonnulls(s.searxng_url, s.search_model) = 1;

comment on view kj.web_search is
  'Where web searches go: to a SearXNG server, or to a model whose service searches. No row if they are off.';
