create or replace function kernel.lines(lead kernel.casting)
returns table (casting kernel.casting, key text, place bigint, free_at timestamptz, reason text)
language plpgsql stable
as $$
begin
  return query
  select p.casting, k.key, row_number() over (order by p.rank, k.ordinal), c.until, c.reason
  from (values (1, lead), (2, kernel.understudy(lead))) p (rank, casting)
  join kernel.backend b on b.id = (p.casting).backend_id
  cross join unnest(kernel.keys(b)) with ordinality k (key, ordinal)
  left join kernel.cooldown c on (c.backend_id, c.model, c.key) = (b.id, (p.casting).model, k.key)
    and c.until > kernel.now();
end $$;

comment on function kernel.lines is
  'Each way to make a call, in order: the model with each key, then its fallback with each. `free_at` is null unless '
  'that way is cooling down.';
