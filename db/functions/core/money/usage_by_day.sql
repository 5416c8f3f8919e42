create or replace view kj.usage_by_day as
select * from kj.usage('day');

comment on view kj.usage_by_day is 'Tokens, cache share and cost of each day, in the session''s time zone.';
