create or replace function kj.rename_context(context text, label text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
begin
  update kernel.context c set label = kernel.require_name('label', rename_context.label) where c.id = target;
  return kernel.record_change(target, 'renamed', jsonb_build_object('label', label));
exception when unique_violation then
  perform kernel.refuse_label(label);
  return null;
end $$;

comment on function kj.rename_context is 'Give a context another label.';
