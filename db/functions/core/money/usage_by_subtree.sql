create or replace view kj.usage_by_subtree as
select * from kj.usage('subtree');

comment on view kj.usage_by_subtree is 'Tokens, cache share and cost of each context together with all below it.';
