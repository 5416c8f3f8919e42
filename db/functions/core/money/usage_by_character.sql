create or replace view kj.usage_by_character as
select * from kj.usage('character');

comment on view kj.usage_by_character is 'Tokens, cache share and cost of each performer.';
