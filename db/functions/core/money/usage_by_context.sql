create or replace view kj.usage_by_context as
select * from kj.usage('context');

comment on view kj.usage_by_context is 'Tokens, cache share and cost of each context.';
