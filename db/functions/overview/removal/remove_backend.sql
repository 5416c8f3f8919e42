create or replace function kj.remove_backend(name text)
returns kj.backends
language plpgsql security definer set search_path = ''
as $$
declare
  target integer;
  removed kj.backends := (select v from kj.backends v where v.name = remove_backend.name);
begin
  perform kernel.actor();
  -- Waits for whoever is choosing it now.
  perform from kernel.backend b where b.name = remove_backend.name for update;
  target := (kernel.find_backend(name)).id;
  update kernel.backend set removed_at = kernel.now(), fallback_backend_id = null, fallback_model = null
  where id = target;
  perform kernel.require_unused(
    'backend ' || name, target, null, case when kernel.embeds_with(target) then 'search by meaning' end
  );
  delete from kernel.model_fact where backend_id = target;
  return removed;
end $$;

comment on function kj.remove_backend is 'Remove a backend that nothing uses. Its past calls keep its name.';
