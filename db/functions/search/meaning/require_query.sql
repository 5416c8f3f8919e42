create or replace function kernel.require_query(query text)
returns text
language plpgsql immutable
as $$
begin
  if query is null or query !~ '\S' or length(query) > 2000 then
    raise 'the query is %', case when length(query) > 2000 then 'too long' else 'empty' end
      using errcode = 'KJF01', hint = 'say what to look for, in up to 2,000 characters';
  end if;
  return require_query.query;
end $$;

comment on function kernel.require_query is 'Return a query that is neither blank nor too long.';
