create or replace function kernel.needs_listing(casting kernel.casting)
returns boolean
language plpgsql stable
as $$
begin
  -- Both are asked together, and the server's answer is the first to go stale.
  return casting.kind <> 'scripted' and coalesce((
    select f.stale_at <= kernel.now() from kernel.model_fact f
    where (f.backend_id, f.model) = (casting.backend_id, casting.model) and f.source <> 'operator'
    order by f.source = 'server' desc limit 1
  ), true);
end $$;

comment on function kernel.needs_listing is
  'Whether it is time to ask a model''s server and the price catalogue about it.';
