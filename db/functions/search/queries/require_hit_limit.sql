create or replace function kernel.require_hit_limit(max_hits integer)
returns integer
language plpgsql immutable
as $$
begin
  if max_hits is null or max_hits not between 1 and 200 then
    raise 'a search cannot give % results', coalesce(max_hits::text, 'null')
      using errcode = 'KJF02', hint = 'ask for 1 to 200';
  end if;
  return max_hits;
end $$;

comment on function kernel.require_hit_limit is 'Return a number of results that a search can give.';
